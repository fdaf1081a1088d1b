#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# udev, NetworkManager, systemd-networkd and dnsmasq, set up as install.rst says.
# They run in the initial namespace, which takes the place of host a.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/manual.sh
source "$SELFTESTS/lib/manual.sh"
# shellcheck source=selftests/lib/modules.sh
source "$SELFTESTS/lib/modules.sh"

DHCP_SERVER=198.51.100.2
LEASES=/var/lib/misc/dnsmasq.leases

start_site()
{
	empty_folders /etc/modprobe.d /var/lib/misc
	add_fabric
	defer unload ipor
	set_partitions {Default=0x7fff,One=0x1}',ipoib:ALL=full'
	start_sm
	start_udev
	ip netns attach ipor-a $$
	defer ip netns del ipor-a
	add_host b
}

# Host b gets the link that the driver made for its port.
start_peer()
{
	local link=("/sys/class/infiniband/${DEVICE[b]}"/device/net/*)

	udevadm settle
	ip link set "${link[0]##*/}" netns ipor-b name ib0
	link_up b
}

start_dhcp_server()
{
	unpack dnsmasq-base
	ip_batch b <<-EOF
		link add link ib0 name ib0.8001 type ipoib pkey 0x8001
		address add $DHCP_SERVER/24 dev ib0.8001
		link set ib0.8001 up
	EOF
	wait_for has_carrier b ib0.8001
	# Probing each address before offering it would take 3 s.
	echo no-ping >/etc/dnsmasq.conf
	defer stop_dhcp_server
	follow install dnsmasq on b
}

stop_dhcp_server()
{
	pkill -F /run/dnsmasq.pid
	wait_for not listening b udp 67
}

reaches()
{
	ping -n -c 1 -W 2 "$@"
}

driver_of()
{
	ethtool -i "$1" | sed -n 's/^driver: //p'
}

# link_is LINK MODE PKEY
link_is()
{
	prints "$2 $3" echo "$(<"/sys/class/net/$1/mode") $(<"/sys/class/net/$1/pkey")"
}

leased_address()
{
	ip -4 -o address show ib0.8001 dynamic | grep -oP 'inet \K[0-9.]+'
}

both_links_work()
{
	wait_for reaches "${IP4[b]}"
	wait_for leased_address
	wait_for reaches $DHCP_SERVER
}

# lease_survives COMMAND...: though the links and their hardware addresses do not
lease_survives()
{
	local address hardware

	address=$(leased_address)
	hardware=$(</sys/class/net/ib0.8001/address)
	stop_dhcp_server
	"$@"
	start_peer
	start_dhcp_server
	both_links_work
	expect "$(</sys/class/net/ib0.8001/address)" != "$hardware"
	expect "$(leased_address)" = "$address"
	expect "$(wc -l <$LEASES)" = 1
}

test_network_manager()
{
	start_site
	install_dropin
	follow install switch
	start_peer
	start_dhcp_server
	start_network_manager
	follow install nm-parent
	follow install nm-child
	both_links_work
	link_is ib0 connected 0xffff
	link_is ib0.8001 datagram 0x8001
	LINK=ib0.8001 open_lane a b $DHCP_SERVER
	lease_survives follow install switch

	nmcli connection modify ib0 transport-mode datagram
	nmcli connection modify ib0.8001 transport-mode connected
	nmcli connection up ib0
	nmcli connection up ib0.8001
	link_is ib0 datagram 0xffff
	link_is ib0.8001 connected 0x8001
	open_lane a b
	wait_for reaches $DHCP_SERVER

	nmcli connection delete ib0.8001
	wait_for test ! -e /sys/class/net/ib0.8001
}

# Stock leaks a CQ if it is unloaded while it frees its connections.
switch_from_stock()
{
	ip link set ib0.8001 down
	stop_stock b ib0.8001
	wait_for not holds_qps a 'type RC.*ib_ipoib'
	install_dropin
	follow install switch
}

# Its profiles are made for stock, and are left alone.
test_networkd()
{
	start_site
	modprobe ib_ipoib
	start_peer
	start_dhcp_server
	start_networkd
	follow install networkd
	both_links_work
	expect "$(driver_of ib0)" = ib_ipoib
	lease_survives switch_from_stock
	link_is ib0 datagram 0xffff
	link_is ib0.8001 connected 0x8001
	open_lane a b
	lease_survives follow install switch
}

# The usual rule names a link by the port's GUID, which ends its address.
test_switch_keeps_names()
{
	local guid

	start_site
	guid=$(port_guid a | sed -E 's/^0x//; s/../:&/g')
	cat >/etc/udev/rules.d/70-names.rules <<-EOF
		ACTION=="add", SUBSYSTEM=="net", ATTR{type}=="32", \
		ATTR{dev_port}=="0", ATTR{address}=="?*$guid", NAME="storage"
	EOF
	udevadm control --reload

	modprobe ib_ipoib
	named_link_works ib_ipoib
	install_dropin
	follow install switch
	named_link_works ipor

	uninstall_dropin
	follow install switch
	named_link_works ib_ipoib
}

# named_link_works DRIVER
named_link_works()
{
	wait_for prints "$1" driver_of storage
	start_peer
	ip address add "${IP4[a]}/24" dev storage
	ip link set storage up
	wait_for reaches "${IP4[b]}"
}

test_without_dropin()
{
	start_site
	modprobe ipor
	start_link b
	rdma dev set softib0 name mlx5_0
	follow install udev
	wait_for test -e /sys/class/net/ib0

	# The rule also fires when the device gets its name.
	ip link del ib0
	rdma dev set mlx5_0 name softib0
	udevadm settle
	rdma dev set softib0 name mlx5_0
	wait_for test -e /sys/class/net/ib0

	start_network_manager
	follow install nm-parent
	link_is ib0 connected 0xffff
	open_lane a b
}

run_tests "$@"
