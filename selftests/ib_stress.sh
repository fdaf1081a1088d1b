#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Ports hang, flap and vanish under load.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/stress.sh
source "$SELFTESTS/lib/stress.sh"
# shellcheck source=selftests/lib/tracing.sh
source "$SELFTESTS/lib/tracing.sh"

start_load()
{
	start_subnet connected auto datagram
	load_every_transport
}

queue_attr()
{
	on a sh -c "sort -u /sys/class/net/ib0/queues/tx-*/$1"
}

has_backlog()
{
	[[ $(on a tc -s qdisc show dev ib0) == *backlog\ [1-9]* ]]
}

test_unplug_under_traffic()
{
	start_load
	set_plugged a 0
	not ip_on a link show ib0
	wait_for pings b "${IP4[c]}"
	set_plugged a 1
	start_link a mode connected
	recovers
}

test_unplug_with_sends_pending()
{
	start_load
	set_port a frozen 1
	unreachable a "${IP4[c]}"
	set_plugged a 0
	not ip_on a link show ib0
}

test_frozen_peer_holds_up_no_other()
{
	start_subnet lean=1 connected auto datagram
	on a ethtool -G ib0 tx 16 rx 16
	open_by_ping a b lane
	open_by_ping a c rc
	set_port c frozen 1
	backlog pass "${IP4[c]}" "${IP4[b]}"
	flood a "${IP4[c]}"
	wait_for port_counter_above a rc_timeout 0
	transfer a b "${IP4[b]}" 1M
	stop $!
	set_port c frozen 0
	open_by_ping a c rc
	expect "$(queue_attr tx_timeout)" = 0
}

# From every CPU to a lane, an RC peer and the broadcast group. The first may end before
# the connections that it has asked for are open.
burst_takes_connections()
{
	local cpu to size senders=()

	for ((cpu = 0; cpu < $(nproc); cpu++)); do
		for to in "${IP4[b]}" "${IP4[c]}" 192.0.2.255; do
			size=3000
			[[ $to != *.255 ]] || size=900
			spawn on a taskset -c $cpu socat -u -b $size "/dev/zero,readbytes=$((1000 * size))" \
				"UDP-SENDTO:$to:9,broadcast,sndbuf=4000000"
			senders+=($!)
		done
	done
	wait "${senders[@]}" || fail "a sender failed"
	counter_above a tx_lane_packets 500 && counter_above a tx_rc_packets 500
}

survives_mixed_load()
{
	on a ethtool -G ib0 tx 16
	all_reach_a
	wait_for burst_takes_connections
	all_reach_a
	expect "$(queue_attr tx_timeout)" = 0
}

test_mixed_load_from_all_cpus()
{
	start_subnet connected auto datagram
	queue_per_cpu a
	survives_mixed_load
}

test_mixed_load_on_one_queue_without_srq()
{
	start_subnet lean=1 connected auto datagram
	survives_mixed_load
}

fill_frozen_ring()
{
	start_subnet lean=1 datagram datagram
	on a sysctl -q net.ipv6.conf.ib0.disable_ipv6=1
	override /proc/sys/net/core/wmem_max 4000000
	set_port a frozen 1
	on a socat -u -b 900 /dev/zero,readbytes=540000 "UDP-SENDTO:${IP4[b]}:9,sndbuf=4000000"
	has_backlog
}

# Only completions may wake the queue, so nothing is sent after the thaw.
test_full_ring_wakes_unaided()
{
	fill_frozen_ring
	set_port a frozen 0
	wait_for not has_backlog
	wait_for port_counter_above a tx_ud 600
}

test_watchdog_rebuilds_a_stuck_link()
{
	[[ $(uname -r) != 6.1.* ]] || skip "the watchdog of Linux 6.1 warns"
	fill_frozen_ring
	wait_for counter_above a faults 0
	set_port a frozen 0
	wait_for not has_backlog
	transfer a b "${IP4[b]}" 1M
}

test_down_with_the_fabric_cut()
{
	start_load
	holds_qps a 'type RC'
	set_port b link down
	set_port c drop_packets 100
	set_port sm frozen 1
	unreachable a "${IP4[b]}"
	timeout "$IPOR_TEST_DEADLINE" ip -n ipor-a link set ib0 down
	wait_for not holds_qps a 'type RC'

	set_port b link up
	set_port c drop_packets 0
	set_port sm frozen 0
	link_up a
	recovers
}

test_down_with_the_port_frozen()
{
	start_load
	set_port a frozen 1
	unreachable a "${IP4[b]}"
	timeout "$IPOR_TEST_DEADLINE" ip -n ipor-a link set ib0 down
	wait_for not holds_qps a 'type RC'
	set_port a frozen 0
	link_up a
	recovers
}

# ib_cm keeps the link until its disconnection request has left, except on Linux 7.
test_deleting_on_a_hung_port_leaves_rtnl_free()
{
	local deleter

	start_subnet auto auto
	open_lane a b
	set_port a hold_mads 1
	set_port a frozen 1
	spawn ip_on a link del ib0
	deleter=$!
	defer set_port a frozen 0
	wait_for not ip_on a link show ib0
	unreachable b "${IP4[a]}"
	timeout "$IPOR_TEST_DEADLINE" ip -n ipor-b link set ib0 down
	[[ $(uname -r) == 7.* ]] || kill -0 $deleter

	set_port a frozen 0
	wait $deleter
	not holds_qps a ipor
}

flap_port()
{
	set_port a link down
	set_port a link up
	sweep_subnet
	wait_for port_is a ACTIVE
}

change_modes()
{
	local mode

	for mode in datagram auto connected; do
		set_mode a $mode
	done
}

test_everything_at_once()
{
	start_subnet connected auto stock-connected
	load_a_lane
	load_udp b a
	load_udp c a
	at_once add_and_delete flap_port down_and_up change_modes
	recovers_from_refusals
}

test_mode_changes_under_load()
{
	start_subnet connected auto stock-connected
	load_a_lane
	load_udp a b $PAST_UD
	start_stream a c "${IP4[c]}"
	keeps_counting a tx_lane_packets
	keeps_counting a tx_rc_packets
	repeat change_modes
	finish_stream
	recovers_from_refusals
}

test_lossy_fabric()
{
	start_subnet connected auto datagram
	open_only_lane a b
	set_port b drop_packets 2
	set_port c drop_packets 2
	transfer c b "${IP4[b]}" 1M
	transfer a b "${IP4[b]}" 1M
	port_counter_above b rx_forced_drop 0
}

# For each of these events ib_core empties the port's GID entries and fills them again.
test_carrier_outlasts_reregistering()
{
	local changes

	start_subnet datagram datagram
	changes=$(link_attr a carrier_changes)
	# It allocates in between, and taking a stack trace there widens the gap.
	trace_workers kmem/kmalloc 'bytes_req > 0' \
		"$SELFTESTS/lib/reregister.py" "${DEVICE[sm]}" "$(port_attr a lid)" 1000
	talk_afresh a b
	expect "$(link_attr a carrier_changes)" = "$changes"
}

test_bond_fails_over()
{
	start_subnet ports=2
	add_host a
	add_link a
	PORT[a]=2
	LINK=ib1 add_link a
	defer ip_on a link del ib1
	add_node b stock-datagram
	bond_and_fail_over

	set_port a link down
	wait_for pings b "${IP4[a]}"
}

run_tests "$@"
