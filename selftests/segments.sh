#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recipes of segments.rst for one rail, as they stand. Hosts a and b run IPoR,
# and c runs stock. Host a's container or virtual machine is pod-a, and so on.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/manual.sh
source "$SELFTESTS/lib/manual.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

declare -A HOST_IP=([a]=10.1.0.1 [b]=10.1.0.2 [c]=10.1.0.3)
declare -A POD_IP=([a]=10.1.1.1 [b]=10.1.2.1 [c]=10.1.3.1)
FLOATING_IP=10.1.255.254
VIRTUAL_MAC=00:00:5e:00:01:33

# recipe HOST BLOCK...
recipe()
{
	local block

	for block in "${@:2}"; do
		follow segments "$block" on_network "$1" env "N=${NUMBER[$1]}" "POD=ipor-pod-$1"
	done
}

# start_segment [BLOCK...]: every host joins it, and then follows those recipes.
start_segment()
{
	local host

	start_subnet auto auto stock-datagram
	for host in a b c; do
		recipe $host segment "$@"
		defer remove_link seg0 -n ipor-$host
	done
}

# add_pods COMMAND [ARG...]: "COMMAND HOST ARG..." joins that host's pod to the segment.
add_pods()
{
	local host

	for host in a b c; do
		add_host pod-$host
		"$1" $host "${@:2}"
	done
}

# by_lane FROM TO ADDRESS: bulk arrives intact, and b gets some of it by a lane.
by_lane()
{
	local before sender

	before=$(counter b rx_lane_packets)
	wait_for pings "$1" "$3"
	spawn "$SELFTESTS/bulk" "$IPOR_TEST_DEADLINE" "$@" 2>"$TMP/bulk.errors"
	sender=$!
	wait_for counter_above b rx_lane_packets $((before + 50))
	stop $sender
	not grep . "$TMP/bulk.errors"
	expect "$(counter b rx_lane_segmented)" = 0
}

pods_talk()
{
	by_lane pod-a pod-b "${POD_IP[b]}"
	wait_for pings_at_mtu pod-a "${POD_IP[c]}" 1500
	transfer pod-a pod-c "${POD_IP[c]}" 1M
	transfer pod-c pod-a "${POD_IP[a]}" 1M
	no_checksum_errors pod-b
	no_checksum_errors pod-c
}

test_bridge_with_veth_pairs()
{
	start_segment bridge
	add_pods recipe veth
	pods_talk
	wait_for pings pod-a "${HOST_IP[a]}"
	wait_for pings pod-a "${HOST_IP[c]}"
	# If the fabric echoed a broadcast to its sender, the bridge would move the pod to seg0.
	on pod-a ping -bc 1 -W 0.5 10.1.255.255 || true
	expect "$(on a bridge fdb show br br0 | grep "$(on pod-a cat /sys/class/net/eth0/address)")" \
		=~ '^[0-9a-f:]+ dev veth0 master br0 *$'
}

# start_machine HOST
start_machine()
{
	recipe "$1" tap
	spawn on_network "$1" tapwire tap0 "ipor-pod-$1"
	wait_for ip_on "pod-$1" link set eth0 up
	ip_on "pod-$1" address add "${POD_IP[$1]}/16" dev eth0
}

test_bridge_with_taps()
{
	needs_lab
	modprobe tun
	start_segment bridge
	add_pods start_machine
	pods_talk
}

test_macvlan()
{
	start_segment
	add_pods recipe macvlan
	pods_talk
}

test_ipvlan()
{
	start_segment
	add_pods recipe ipvlan
	pods_talk
}

# add_by_cni HOST PLUGIN: calls it as a container runtime does.
add_by_cni()
{
	recipe "$1" "cni-$2"
	on "$1" env CNI_COMMAND=ADD "CNI_CONTAINERID=pod-$1" "CNI_NETNS=/run/netns/ipor-pod-$1" \
		CNI_IFNAME=eth0 CNI_PATH=/usr/lib/cni "/usr/lib/cni/$2" </etc/cni/net.d/10-segment.conf
}

test_cni_bridge()
{
	unpack containernetworking-plugins
	empty_folders /etc/cni /var/lib/cni
	start_segment bridge
	add_pods add_by_cni bridge
	pods_talk
}

test_cni_macvlan()
{
	unpack containernetworking-plugins
	empty_folders /etc/cni /var/lib/cni
	start_segment
	add_pods add_by_cni macvlan
	pods_talk
}

test_dhcp_client_for_ethernet()
{
	unpack dnsmasq-base udhcpc
	empty_folders /var/lib/misc
	start_segment
	recipe b address
	# The server also offers addresses on ib0, and does not probe them first.
	printf '%s\n' no-ping interface=ib0 dhcp-range=192.0.2.100,192.0.2.200 >/etc/dnsmasq.conf
	defer rm /etc/dnsmasq.conf
	recipe b dhcp-server
	defer pkill -F /run/dnsmasq.pid

	recipe a dhcp-client
	expect "$(ip_on a -4 address show seg0)" =~ 'inet 10\.1\.255\.[0-9]+/16'
	wait_for pings a "${HOST_IP[b]}"
	refuses 'no lease' on a busybox udhcpc -i ib0 -n -q -t 2 -T 1 -s /bin/true
}

holds_floating_address()
{
	[[ $(ip_on "$1" address show to $FLOATING_IP) ]]
}

test_keepalived_with_a_virtual_mac()
{
	local host

	unpack keepalived
	start_segment address
	for host in b a; do
		recipe $host keepalived
		spawn on $host keepalived --dont-fork --log-console --no-syslog --vrrp \
			--pid "$TMP/$host.pid" --vrrp_pid "$TMP/$host.vrrp.pid"
		wait_for ip_on $host link show vrrp.51
		# Of two hosts with one priority, the first to take the address keeps it.
		wait_for holds_floating_address b
	done
	wait_for not holds_floating_address a
	wait_for pings c $FLOATING_IP
	expect "$(ip_on c neighbour show $FLOATING_IP)" =~ $VIRTUAL_MAC

	ip_on c neighbour replace $FLOATING_IP dev seg0 lladdr $VIRTUAL_MAC nud permanent
	set_port b link down
	wait_for holds_floating_address a
	wait_for pings c $FLOATING_IP
}

# drop_icmp HOST LINK
drop_icmp()
{
	on "$1" tc qdisc add dev "$2" clsact
	on "$1" tc filter add dev "$2" ingress bpf direct-action \
		object-file "$SELFTESTS/ethernet.bpf.o" section tc
}

test_tc_program_for_ethernet()
{
	start_segment address
	wait_for pings a "${HOST_IP[b]}"
	drop_icmp b ib0
	wait_for pings a "${IP4[b]}"
	drop_icmp b seg0
	unreachable a "${HOST_IP[b]}"
	transfer a b "${HOST_IP[b]}"
}

# The managers run in the initial namespace, which takes the place of host a.
start_managed_site()
{
	add_fabric
	start_sm
	start_udev
	ip netns attach ipor-a $$
	defer ip netns del ipor-a
	defer remove_link br0
	defer unload ipor
	boot
}

boot()
{
	local link

	unload ipor
	modprobe ipor dropin=1
	udevadm settle
	link=("/sys/class/infiniband/${DEVICE[b]}"/device/net/*)
	adopt b "${link[0]##*/}"
	recipe b segment address
}

managed_segment_works()
{
	wait_for pings_at_mtu b "${HOST_IP[a]}" 1500
	expect "$(ip -d link show seg0)" =~ 'mtu 1500 .*master br0 .* udpcsum'
	by_lane a b "${HOST_IP[b]}"
	expect "$(bridge fdb show dev seg0)" =~ "dst ${IP4[b]}"
}

# survives_reboot PID STATE-FOLDER COMMAND...: of the manager, only /etc is left when
# COMMAND starts it again, and the links are new.
survives_reboot()
{
	managed_segment_works
	stop "$1"
	rm -r "${2:?}"/*
	ip link del br0
	remove_host b
	boot
	not ip link show seg0
	spawn "${@:3}"
	managed_segment_works
}

test_networkd()
{
	local manager

	start_managed_site
	start_networkd
	manager=$!
	follow install networkd
	recipe a networkd
	survives_reboot $manager /run/systemd/netif /lib/systemd/systemd-networkd
}

test_network_manager()
{
	local manager

	start_managed_site
	start_network_manager
	manager=$!
	follow install nm-parent
	recipe a network-manager
	survives_reboot $manager /run/NetworkManager NetworkManager --debug
}

run_tests "$@"
