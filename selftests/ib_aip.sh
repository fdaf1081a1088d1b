#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IPoR on hfi1's flavour of the vendor's datapath, as softib models it.

# shellcheck source=selftests/lib/aip.sh
source "$(dirname "$0")/lib/aip.sh"
# shellcheck source=selftests/lib/datapath.sh
source "$SELFTESTS/lib/datapath.sh"

# start_aip KIND...
start_aip()
{
	start_aip_fabric
	add_nodes "$@"
	wait_for_hosts
}

test_carries_10236_bytes_with_stock()
{
	start_aip auto stock-datagram
	expect "$(datapath ib0 a)" = 'vendor offered'
	by_netdevs a b "${IP4[b]}"
	by_netdevs b a "${IP6[a]}"
	exchange a b
	hears_group b a 239.1.2.3
	hears_group a b 239.1.2.4
	counter_above a rx_ud_packets 200
	no_checksum_errors b
}

test_links_share_a_port_in_a_partition_with_its_own_qkey()
{
	DEVICE[c]=${DEVICE[a]}
	start_aip_fabric
	add_node a auto pkey 0x8002
	add_node b auto pkey 0x8002
	add_node c datagram pkey 0x8002
	expect "$(datapath ib0 a), $(datapath ib0 c)" = 'vendor offered, vendor offered'
	talk b c
	set_mode a connected
	open_lane a b
	ip_on a link del ib0
	ip_on c link set ib0 down
	link_up c
	talk_afresh b c
}

test_segments_wait_for_room_in_the_ring()
{
	start_aip_fabric
	add_host a
	ip link add ib0 netns ipor-a txqueuelen 100 parentdev "${DEVICE[a]}" type ipor
	link_up a
	add_node b stock-datagram
	wait_for_hosts
	keep_quiet a b
	set_port a frozen 1
	send_segments b 5
	backlogged a
	set_port a frozen 0
	wait_for prints 300 udp_counter b UdpNoPorts
}

# hfi1 would forget the packets in its ring if it were closed.
test_restart_leaves_the_rings_open()
{
	local sent

	start_aip auto stock-datagram
	keep_quiet a b
	set_port a frozen 1
	sent=$(port_counter a tx_netdev)
	send_segments b 5
	set_port a link down
	wait_for in_state a port-down
	set_port a link up
	set_port a frozen 0
	wait_for port_counter_above a tx_netdev $((sent + 299))
	wait_for pings a "${IP4[b]}"
}

test_xdp_is_generic()
{
	start_aip auto auto
	xdp_is_generic
}

test_only_connected_mode_opens_lanes()
{
	start_aip auto connected
	takes_no_lane a b
	lacks_lane a datapath
	expect "$(counter a conn_requests)" -eq 0
	open_lane b a
}

test_failed_cq_takes_verbs()
{
	start_aip auto stock-datagram
	# Only multicast completes on queue 0's CQ.
	spawn on b ping -nq -i 0.1 192.0.2.99
	fail_cq a "$(cqs a | sed -n 1p)"
	talk a b
	expect "$(datapath ib0 a)" = 'verbs failed'
}

test_unplug_with_a_full_ring()
{
	start_aip auto stock-datagram
	flood b "${IP4[a]}"
	set_port a frozen 1
	send_segments b 30
	backlogged a
	set_plugged a 0
	not ip_on a link show ib0
}

run_tests "$@"
