#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Links with eight queues, when connections fail or are too few for all.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

QUEUES=8
# What one peer gets of those
LANES=4
LIMIT=/sys/module/ipor/parameters/max_connections

# start_connected HOST...: each takes in the flows and does not answer them.
start_connected()
{
	local host

	add_fabric
	start_sm
	modprobe ipor
	for host; do
		add_host "$host"
		ip link add ib0 netns "ipor-$host" numtxqueues $QUEUES numrxqueues $QUEUES \
			parentdev "${DEVICE[$host]}" type ipor mode connected
		link_up "$host"
		spawn on "$host" socat -u -b 65536 UDP4-RECV:6000 /dev/null
	done
	for host; do
		wait_for has_carrier "$host"
		wait_for listening "$host" udp 6000
	done
}

# start_flows FROM TO: of datagrams too large for UD, whether TO answers ARP or not
start_flows()
{
	ip_on "$1" neighbour replace "${IP4[$2]}" dev ib0 lladdr "$(link_attr "$2" address)"
	spawn on "$1" "$SELFTESTS/lib/flows.py" "${IP4[$2]}" 3000
}

# has_lanes FROM TO COUNT
has_lanes()
{
	on "$1" ipor show ib0 | grep -E " $(($(port_attr "$2" lid))) +lane +$3 "
}

route_mtu_is_lowered()
{
	[[ $(ip_on "$1" route get "${IP4[$2]}") == *mtu* ]]
}

# carries_every_flow HOST: two rounds of its flows go by lane, and none is dropped.
carries_every_flow()
{
	local dropped

	dropped=$(counter "$1" 'tx_drop_.*')
	wait_for counter_above "$1" tx_lane_packets $(($(counter "$1" tx_lane_packets) + 256))
	expect "$(counter "$1" 'tx_drop_.*')" = "$dropped"
	expect "$(counter "$1" tx_drop_too_big)" = 0
}

test_peer_that_was_down_leaves_no_mtu_and_no_pause()
{
	start_connected a b
	start_flows a b
	wait_for has_lanes a b $LANES

	ip_on b link set ib0 down
	# The seventh refusal starts a pause of 16 s.
	wait_for counter_above a conn_rejected_by_peer 6
	expect "$(counter a tx_drop_too_big)" = 0
	link_up b
	IPOR_TEST_DEADLINE=12 wait_for has_lanes a b '[1-4]'
	wait_for has_lanes a b $LANES
	carries_every_flow a
	not route_mtu_is_lowered a b
}

test_peer_that_was_cut_off_leaves_no_mtu()
{
	start_connected a b
	start_flows a b
	wait_for has_lanes a b $LANES

	set_port b link down
	wait_for counter_above a 'tx_drop_unresolved|tx_drop_too_big' 0
	expect "$(counter a tx_drop_too_big)" = 0
	set_port b link up
	wait_for has_lanes a b $LANES
	carries_every_flow a
	not route_mtu_is_lowered a b
}

test_silent_peer_costs_one_request_at_a_time()
{
	start_connected a b
	set_port b drop_mads 100
	defer set_port b drop_mads 0
	start_flows a b
	wait_for counter_above a tx_drop_hold_full 128
	expect "$(rdma resource show qp link "${DEVICE[a]}/1" | grep -c 'type RC')" -le 1
}

test_live_peer_that_gives_no_connection_is_left_to_ud()
{
	start_connected a b
	override $LIMIT 0
	start_flows a b
	wait_for route_mtu_is_lowered a b
	wait_for pings a "${IP4[b]}" -s 8000
}

test_callers_share_the_limit()
{
	start_connected a b c
	override $LIMIT $LANES
	start_flows a b
	wait_for has_lanes a b $LANES

	start_flows c b
	wait_for has_lanes c b $((LANES / 2))
	wait_for has_lanes a b $((LANES / 2))
	counter_above b 'conn_displaced|conn_closed_idle' $((LANES / 2 - 1))
	wait_for counter_above a conn_rejected_by_peer 0
	wait_for counter_above c conn_rejected_by_peer 0
	carries_every_flow a
	carries_every_flow c
}

test_peers_share_the_limit()
{
	start_connected a b c
	start_flows a b
	wait_for has_lanes a b $LANES

	# A limit that is lowered closes nothing, and what is open is still shared.
	override $LIMIT $((LANES / 2))
	start_flows a c
	wait_for has_lanes a c $((LANES / 2))
	wait_for has_lanes a b $((LANES / 2))
	wait_for counter_above a conn_over_limit 1
	carries_every_flow a
	# Each peer had a lane at all times, which its other queues could borrow.
	expect "$(counter a tx_drop_unresolved)" = 0
}

test_busy_caller_takes_an_idle_ones_slot()
{
	start_connected a b c
	override $LIMIT 1
	start_flows c b
	wait_for has_lanes c b 1
	stop $!

	start_flows a b
	wait_for has_lanes a b 1
	expect "$(counter b conn_closed_idle)" = 1
	expect "$(counter c conn_closed_idle)" = 0
}

test_new_rings_leave_connections_open()
{
	local host size

	start_connected a b
	start_flows a b
	wait_for has_lanes a b $LANES
	for size in 16 1024 64; do
		for host in a b; do
			on $host ethtool -G ib0 tx $size rx $size
		done
		ip_on b neighbour flush all
		wait_for pings b "${IP4[a]}"
	done
	carries_every_flow a
	expect "$(counter a 'conn_opened|faults')" = $LANES
	expect "$(counter b faults)" = 0
}

run_tests "$@"
