#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lanes' timers and limits. The guest counts instructions for time, so neither a busy
# host nor a slow kernel changes what the driver measures. Its links have one queue.
# lab-options: --connectx 4 --icount

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 4 --icount"'
	exit "$KSFT_SKIP"
}

# send_to_b COUNT
send_to_b()
{
	on a "$SELFTESTS/lib/bulk.py" short "$1" "${IP4[b]}"
}

# Host a gets a backlog of over 3,000 messages for b, which is 12 s.
# RECEIVED is b's count so far.
start_slow_drain()
{
	start_subnet connected auto datagram
	open_by_ping a b lane
	# With no other packet to send, only the backlog's progress can calm the watchdog.
	on a sysctl -q net.ipv6.conf.ib0.disable_ipv6=1
	ip_on a neighbour replace "${IP4[b]}" dev ib0 lladdr "$(link_attr b address)"
	adapter b rate_mbps=1
	on a tc qdisc replace dev ib0 root noqueue
	wait_for eval "send_to_b 2000 && counter_above a tx_drop_backlog_full 0"
	on a tc qdisc replace dev ib0 root pfifo
	RECEIVED=$(counter b rx_lane_packets)
}

test_a_slow_backlog_keeps_the_watchdog_quiet()
{
	start_slow_drain
	wait_for counter_above b rx_lane_packets $((RECEIVED + 2900))
	expect "$(counter a 'faults|conn_failed|conn_stalled')" = 0
}

test_a_slow_backlog_holds_up_no_other_peer()
{
	start_slow_drain
	# This packet finds no room, and must not stop the queue.
	send_to_b 1
	pings a "${IP4[c]}" -W "$IPOR_TEST_DEADLINE"
	expect "$(counter b rx_lane_packets)" -lt $((RECEIVED + 500))
}

test_a_flow_leaves_a_lane_that_its_path_has_outgrown()
{
	start_subnet datagram auto
	# With short messages on a long wire, a few MB/s fill the ring.
	ip_on a link set ib0 gso_max_segs 3
	# A burst of a larger window could overrun b's ring, and the loss would look like disorder.
	on a sysctl -q net.ipv4.tcp_wmem='4096 16384 1048576'
	adapter a delay_ns=10000000
	set_mode a auto
	start_stream a b "${IP4[b]}"
	wait_for counter_above a conn_outgrown 0
	keeps_counting a tx_ud_packets
	finish_stream
	lacks_lane a long-path
	expect "$(counter a 'tx_drop_.*|conn_failed|conn_stalled')" = 0
	expect "$(snmp b TcpExtTCPOFOQueue)" = 0
}

test_a_lane_that_fills_a_slow_wire_is_not_outgrown()
{
	start_subnet auto auto
	adapter a rate_mbps=100
	open_lane a b
	flood_tcp a b
	wait_for counter_above a tx_lane_packets $(($(counter a tx_lane_packets) + 300))
	expect "$(counter a conn_outgrown)" = 0
}

# By the path's own timeout of 2 s, the lane would be given up after one.
test_a_lost_last_packet_is_sent_again_and_again()
{
	start_subnet connected auto
	open_by_ping a b lane
	adapter b loss_ppm=1000000
	send_to_b 1
	wait_for port_counter_above a rc_timeout 3
}

run_tests "$@"
