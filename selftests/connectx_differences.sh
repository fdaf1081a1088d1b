#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What sites do on a ConnectX, first under stock and then in drop-in mode.
# lab-options: --connectx 4

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/datapath.sh
source "$SELFTESTS/lib/datapath.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 4"'
	exit "$KSFT_SKIP"
}

NET=/sys/class/net
FLOATING=(192.0.2.50 2001:db8::50)

start_site()
{
	add_fabric
	set_partitions 'Default=0x7fff,ipoib:ALL=full' 'big=0x2,ipoib,mtu=5:ALL=full'
	start_sm
	add_host a
	add_host b
	unload ipor
}

# like_stock SITE: that function prints the same under both drivers. IPoR stays loaded.
like_stock()
{
	start_site
	modprobe ib_ipoib
	"$1" >"$TMP/stock"
	stop_stock a
	stop_stock b
	rmmod ib_ipoib
	load_dropin keep_lanes=1
	"$1" >"$TMP/ipor"
	cat "$TMP/stock"
	diff "$TMP"/{stock,ipor}
}

# hears_large FROM TO: a multicast datagram that needs fragments on the fabric
hears_large()
{
	rm -f "$TMP/heard"
	random_file large 4000
	spawn on "$2" socat -u UDP4-RECVFROM:6000,ip-add-membership=239.1.2.3:ib0 "CREATE:$TMP/heard"
	wait_for eval "on $1 socat -u $TMP/large UDP4-SENDTO:239.1.2.3:6000,ip-multicast-if=${IP4[$1]} &&
		cmp $TMP/large $TMP/heard"
}

old_boot_script()
{
	local link

	write $NET/ib0/create_child 0x8002
	{
		write $NET/ib0/mode connected || true
		write $NET/ib0.8002/mode connected || true
		ip link set ib1 type ipoib mode connected || true
	} 2>/dev/null
	for link in ib0 ib0.8002 ib1; do
		ip link set $link mtu 65520 2>/dev/null || echo "$link refuses the MTU"
		grep . $NET/$link/{mode,mtu}
	done
	take_links
	link_attr a mtu
	link_attr b mtu
	hears_large a b
}

test_old_boot_script_asks_for_connected_mode()
{
	like_stock old_boot_script
	open_lane a b
	open_lane b a
}

# The emulated adapter never gives out a QPN twice, so that part is left out.
recorded_addresses()
{
	write $NET/ib0/create_child 0x8002
	ip link add child link ib0 type ipoib
	cut -c-2,12- $NET/{ib0,ib0.8002,child}/address
	take_links
	link_attr a address | cut -c-2,12-
	on a ethtool -P ib0 | cut -d' ' -f3 | cut -c-2,12-
}

test_installer_recorded_the_address()
{
	like_stock recorded_addresses
	open_lane a b
}

# Host b would ask for a connection, and keep its MTU, if a's address offered one.
connected_neighbour()
{
	write $NET/ib1/mode connected
	take_links
	link_attr b mtu
	pings b "${IP4[a]}" -s $PAST_UD >/dev/null || true
	ip_on b route get "${IP4[a]}" | grep -o 'mtu [0-9]*'
	wait_for pings b "${IP4[a]}" -s $PAST_UD
}

test_neighbour_in_connected_mode_sends_datagrams()
{
	without_enhanced_ipoib b
	like_stock connected_neighbour
}

test_vendor_datapath_0_gives_connected_mode()
{
	start_site
	load_dropin vendor_datapath=0
	write $NET/ib0/mode connected
	write $NET/ib1/mode connected
	take_links
	wait_for pings_at_mtu a "${IP4[b]}" 65520
	ip_on a link set ib0 xdpdrv object "$SELFTESTS/xdp.bpf.o" program frags
}

# Host b's link as an agent that attaches a program could disturb it
describe_link()
{
	link_attr b address
	link_attr b mtu
	link_attr b carrier_changes
	on b ethtool -T ib0
}

# agent_attaches_xdp SIZE: of the datagrams that the program must see
agent_attaches_xdp()
{
	local before unheard

	before=$(describe_link)
	unheard=$(udp_counter b UdpNoPorts)
	ip_on b link set ib0 xdp object "$SELFTESTS/xdp.bpf.o" program linear
	expect "$(describe_link)" = "$before"
	# The program drops what goes to port 7001.
	random_file large "$1"
	wait_for pings a "${IP4[b]}" -M 'do' -s "$1"
	on a socat -u -b 65536 "$TMP/large" "UDP-SENDTO:${IP4[b]}:7001"
	wait_for pings a "${IP4[b]}" -M 'do' -s "$1"
	echo "$(($(udp_counter b UdpNoPorts) - unheard)) got past the program"
	ip_on b link set ib0 xdp off
	expect "$(describe_link)" = "$before"
	link_attr b mtu
}

xdp_on_the_adapters_datapath()
{
	ip link add big up link ib0 type ipoib pkey 0x8002
	ip link set big xdp object "$SELFTESTS/xdp.bpf.o" program linear
	ip -j link show big | jq '.[0] | .mtu, .xdp.mode'
	take_links
	agent_attaches_xdp 1900
	on b ethtool -T ib0 | grep 'Clock: [0-9]'
}

test_agent_attaches_xdp()
{
	like_stock xdp_on_the_adapters_datapath
	expect "$(datapath ib0 b)" = 'vendor offered'
	refuses 'native mode' ip_on b link set ib0 xdpdrv object "$SELFTESTS/xdp.bpf.o" program frags
}

xdp_in_connected_mode()
{
	write $NET/ib0/mode connected
	write $NET/ib1/mode connected
	take_links
	agent_attaches_xdp 20000
}

test_agent_attaches_xdp_on_an_older_adapter()
{
	without_enhanced_ipoib a
	without_enhanced_ipoib b
	like_stock xdp_in_connected_mode
}

switch_reboots()
{
	local before

	take_links
	before=$(commands_run a CREATE_RQ)
	set_port a link down
	wait_for not has_carrier a
	set_port a link up
	sweep_subnet
	talk a b
	echo "$(($(commands_run a CREATE_RQ) - before)) new queues"
}

test_port_flap_leaves_the_queues_open()
{
	like_stock switch_reboots
}

show_speeds()
{
	on a ethtool ib0 | grep -E 'Speed|Duplex'
	on b ethtool ib0 | grep -E 'Speed|Duplex'
}

speeds_up_and_down()
{
	take_links
	show_speeds
	ip_on a link set ib0 down
	ip_on b link set ib0 down
	show_speeds
}

# Without a carrier, a link has a speed only on the adapter's datapath.
test_inventory_reads_the_speed()
{
	without_enhanced_ipoib b
	like_stock speeds_up_and_down
	expect "$(show_speeds | xargs)" =~ '^Speed: 100000Mb/s .* Speed: Unknown'
}

stocks_links()
{
	modprobe ib_ipoib
	ip -d -j link show type ipoib | jq -r '.[].parentdev // empty' | sort
}

test_stock_loads_second()
{
	local alone

	start_site
	alone=$(stocks_links)
	expect "$(wc -l <<<"$alone")" = 4
	rmmod ib_ipoib

	ip link add ib0 netns ipor-a parentdev "${DEVICE[a]}" type ipor
	link_up a
	wait_for has_carrier a
	expect "$(stocks_links)" = "$alone"
	ip link set ib0 netns ipor-b
	link_up b
	talk a b
}

# float HOST add|del [LINK]
float()
{
	ip_batch "$1" <<-EOF
		address $2 ${FLOATING[0]}/24 dev ${3:-ib0}
		address $2 ${FLOATING[1]}/64 dev ${3:-ib0}
	EOF
}

c_reaches_the_floating_addresses()
{
	wait_for pings c "${FLOATING[0]}"
	wait_for pings c "${FLOATING[1]}"
}

# Under stock nothing announces the move, and host c stays with the old owner.
test_moved_address_is_announced()
{
	start_subnet auto auto stock-datagram
	on c sysctl -q net.ipv{4,6}.neigh.ib0.{base_reachable_time_ms=3600000,delay_first_probe_time=3600}
	float a add
	c_reaches_the_floating_addresses
	float a del
	float b add
	c_reaches_the_floating_addresses

	# A bond has the addresses, and its links have none.
	ip_on a address flush dev ib0
	ip_on a link set ib0 down
	LINK=ib1 add_link a
	add_bond a
	wait_for pings c "${IP4[a]}"
	float b del
	float a add bond0
	c_reaches_the_floating_addresses
	ip_on a link del bond0
}

run_tests "$@"
