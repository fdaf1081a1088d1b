#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Creating, showing, changing and deleting links, and what is refused.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

# link_info HOST JQ-PATH: from "ip -d -j link show"
link_info()
{
	ip_on "$1" -d -j link show ib0 | jq -r ".[0]$2"
}

qps_in_use()
{
	rdma resource show qp link "${DEVICE[$1]}/${PORT[$1]}" | wc -l
}

# refuses_link REGEX ARG...: "ip link add" names the cause.
refuses_link()
{
	refuses "$1" ip link add ib0 netns ipor-a "${@:2}"
	not ip_on a link show ib0
}

test_plain_ip_autoloads_the_module()
{
	needs_rxe
	add_ports a b
	rmmod ipor
	IP_LIB_DIR=/nonexistent ip link add ib0 netns ipor-a link roce-a type ipor
	IP_LIB_DIR=/nonexistent ip link add ib0 netns ipor-b parentdev rxe_b type ipor
	link_up a
	link_up b
	wait_for pings a "${IP4[b]}"
	expect "$(link_attr a mode)" = auto
}

test_looks_like_ipoib()
{
	add_ports a
	start_link a
	expect "$(link_attr a type)" = 32
	expect "$(link_attr a pkey)" = 0xffff
	expect "$(link_attr a address)" '=~' '^80(:..){3}:fe:80(:..){14}$'
	expect "$(link_attr a broadcast)" = \
		00:ff:ff:ff:ff:12:40:1b:ff:ff:00:00:00:00:00:00:ff:ff:ff:ff
	expect "$(ip_on a -6 address show dev ib0 scope link)" '=~' 'inet6 fe80::'
}

test_shows_its_options()
{
	add_ports a
	add_link a pkey 0x000a mode connected
	expect "$(link_info a .linkinfo.info_kind)" = ipor
	expect "$(link_info a .linkinfo.info_data.mode)" = connected
	expect "$(link_info a .linkinfo.info_data.port)" = "${PORT[a]}"
	expect "$(ip_on a -d link show ib0)" '=~' 'pkey 0x800a'
	expect "$(link_attr a pkey)" = 0x800a
	expect "$(link_attr a broadcast)" '=~' ':40:1b:80:0a:'
}

# Up to two cores get one each. Threads of a core do not count.
test_a_queue_for_every_two_cpus()
{
	local wanted

	wanted=$(sort -u /sys/devices/system/cpu/cpu*/topology/core_cpus | wc -l)
	((wanted <= 2)) || wanted=$(((wanted + 1) / 2))
	((wanted <= 16)) || wanted=16
	needs_rxe
	add_ports a
	start_link a
	expect "$(on a ls /sys/class/net/ib0/queues | grep -c tx)" = "$wanted"
	expect "$(on a ls /sys/class/net/ib0/queues | grep -c rx)" = "$wanted"
	expect "$(on a ethtool -l ib0 | sed -n '/^Current/,$s/^Combined:\s*//p')" = "$wanted"
}

test_down_and_up()
{
	local round

	start_hosts auto connected
	for round in 1 2 3; do
		open_lane a b
		open_by_ping b a lane
		ip_on a link set ib0 down
		not has_carrier a
		link_up a
		wait_for pings a "${IP4[b]}"
		wait_for pings b "${IP6[a]}" -s $((round * 1000))
	done
}

test_delete_frees_every_qp()
{
	local before

	add_ports a b
	start_link b mode connected
	before=$(qps_in_use a)
	start_link a mode connected
	open_lane a b
	expect "$(qps_in_use a)" -gt "$before"
	ip_on b link del ib0
	ip_on a link del ib0
	expect "$(qps_in_use a)" -le "$before"
}

test_carrier_follows_the_port()
{
	needs_rxe
	start_hosts auto auto
	open_lane a b
	cable a down
	wait_for not has_carrier a
	cable a up
	wait_for has_carrier a
	wait_for pings a "${IP4[b]}"
	open_lane a b

	ip link set roce-a down
	wait_for not has_carrier a
	ip link set roce-a up
	wait_for pings b "${IP4[a]}"
}

test_mode_changes_while_down()
{
	add_ports a
	add_link a
	set_mode a connected
	expect "$(link_info a .linkinfo.info_data.mode)" = connected
	ip_on a link set ib0 type ipor mode datagram
	expect "$(link_attr a mode)" = datagram
}

test_wrong_mode_changes_nothing()
{
	local word

	start_hosts datagram datagram
	for word in fast '' connectedx conn; do
		refuses 'invalid argument' set_mode a "$word"
	done
	expect "$(link_attr a mode)" = datagram
	wait_for pings a "${IP4[b]}"
}

test_bad_options_are_named()
{
	local device before

	add_ports a
	device=${DEVICE[a]}
	before=$(qps_in_use a)
	refuses_link 'device' parentdev nonesuch type ipor
	refuses_link 'no such rdma device' type ipor device nonesuch
	refuses_link 'either' parentdev "$device" type ipor device "$device"
	refuses_link 'parentdev' type ipor
	refuses_link 'rdma|roce' link lo type ipor
	refuses_link 'port' parentdev "$device" type ipor port 99
	refuses_link 'port' parentdev "$device" type ipor port 0
	refuses_link 'p_?key' parentdev "$device" type ipor pkey 0
	refuses_link 'p_?key' parentdev "$device" type ipor pkey 0x8000
	refuses_link 'p_?key' parentdev "$device" type ipor pkey 0x18001
	refuses_link 'mode' parentdev "$device" type ipor mode fast
	refuses_link 'footprint' parentdev "$device" type ipor footprint tiny
	refuses_link 'footprint' parentdev "$device" type ipor footprint small datapath vendor
	refuses_link 'tclass' parentdev "$device" type ipor tclass 256
	refuses_link 'tclass must be even' parentdev "$device" type ipor tclass 105
	refuses_link 'sl must' parentdev "$device" type ipor sl 8
	refuses_link 'ipor-sa|roce' parentdev "$device" type ipor sa 2001:db8::9 sl 3
	refuses_link 'mtu' mtu 65521 parentdev "$device" type ipor mode connected
	refuses_link 'mtu' mtu 20000 parentdev "$device" type ipor mode datagram
	refuses_link 'mtu' mtu 10 parentdev "$device" type ipor
	expect "$(qps_in_use a)" = "$before"
	start_link a
}

test_moves_between_namespaces()
{
	start_hosts auto auto
	open_lane b a
	add_host c
	ip_on a link set ib0 netns ipor-c
	link_up c
	wait_for pings c "${IP4[b]}"
	transfer b c "${IP6[c]}" 256K
	open_lane b c
}

test_dies_with_its_namespace()
{
	local before

	add_ports a b
	start_link b
	before=$(qps_in_use a)
	start_link a
	open_lane a b
	ip_on b link del ib0
	ip netns del ipor-a
	wait_for at_most_qps a "$before"
}

at_most_qps()
{
	(($(qps_in_use "$1") <= $2))
}

test_links_share_a_port()
{
	add_ports a b
	add_host c
	DEVICE[c]=${DEVICE[a]}
	PORT[c]=${PORT[a]}
	add_link a
	start_link b
	start_link c
	# The port's first link is still down.
	wait_for pings c "${IP4[b]}"
	link_up a
	wait_for pings a "${IP4[c]}"
	wait_for pings c "${IP6[a]}"
	open_lane a c
	ip_on a link del ib0
	ip_on b neigh flush dev ib0
	wait_for pings b "${IP4[c]}"
}

test_refuses_ethernet_uppers()
{
	start_hosts auto auto
	ip_on a link add br0 type bridge
	modprobe -a macvlan 8021q
	not ip_on a link set ib0 master br0
	not ip_on a link add upper link ib0 type macvlan
	not ip_on a link add upper link ib0 type vlan id 5
	wait_for pings a "${IP4[b]}"
}

test_runs_tc_programs()
{
	local hook

	start_hosts auto auto
	on a tc qdisc add dev ib0 clsact
	for hook in ingress egress; do
		# A classic BPF program that matches every packet
		on a tc filter add dev ib0 $hook bpf bytecode '1,6 0 0 4294967295' action pass
	done
	transfer a b "${IP4[b]}" 256K
	for hook in ingress egress; do
		expect "$(on a tc -s filter show dev ib0 $hook)" '=~' 'Sent [1-9][0-9]* bytes'
	done
}

test_packet_sockets()
{
	start_hosts datagram datagram
	ip_on b link set ib0 down
	ip_on b link set ib0 netns ipor-a name ib1 up
	defer ip_on a link del ib1
	wait_for has_carrier a ib1
	on a timeout "$IPOR_TEST_DEADLINE" "$SELFTESTS/lib/packet_sockets.py" ib0 ib1
	counter_above a tx_drop_bad_header 0
}

free_kib()
{
	# Pages on the per-CPU lists are free too, but MemFree leaves them out.
	awk '$1 == "nr_free_pages" || $1 == "count:" { pages += $2 } END { print pages * 4 }' \
		/proc/zoneinfo
}

test_idle_link_holds_16_mib()
{
	local before i links=4

	needs_rxe
	add_ports a
	start_link a
	before=$(free_kib)
	for ((i = 1; i <= links; i++)); do
		ip link add "ib$i" netns ipor-a numtxqueues 2 numrxqueues 2 \
			parentdev rxe_a type ipor
		ip_on a link set "ib$i" up
		wait_for has_carrier a "ib$i"
	done
	i=$(((before - $(free_kib)) / links))
	echo "$i KiB for each link"
	expect "$i" -le $((16 * 1024))
}

run_tests "$@"
