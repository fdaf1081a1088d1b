#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With default settings a flow keeps its order and its properties beside lanes, and one
# peer's trouble stays with that peer. The guest counts instructions for time.
# lab-options: --connectx 4 --icount --cpus 2

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/offloads.sh
source "$SELFTESTS/lib/offloads.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 4 --icount"'
	exit "$KSFT_SKIP"
}

# play SCENE ARG...: lib/scenes.py
play()
{
	"$SELFTESTS/lib/scenes.py" "$IPOR_TEST_DEADLINE" "$@"
}

adapter_number()
{
	echo "${DEVICE[$1]#mlx5_}"
}

# TCP probes for a loss when a queue suddenly grows, and may resend a packet to do so.
# Without such probes it resends only what was lost or overtaken.
stop_loss_probes()
{
	on "$1" sysctl -q net.ipv4.tcp_early_retrans=0
}

# On a slow wire packets queue in the adapter, where a lane and UD take turns.
start_slow_subnet()
{
	start_subnet "$@"
	adapter a rate_mbps=200
	stop_loss_probes a
	# This qdisc drops nothing.
	on a tc qdisc replace dev ib0 root pfifo limit 10000
}

# carries ud|lane: a sends more packets that way.
carries()
{
	keeps_counting a "tx_$1_packets" 10
}

# Each end closes a's lane to b once, and each time another opens.
change_lanes()
{
	carries lane
	set_mode a datagram
	carries ud
	set_mode a auto
	carries lane

	receive_big_tcp b
	wait_for counter_above a conn_opened 2
	carries lane
}

# tcp_was_in_order FROM TO
tcp_was_in_order()
{
	expect "$(snmp "$2" TcpExtTCPOFOQueue)" = 0
	expect "$(snmp "$1" TcpRetransSegs)" = 0
}

test_tcp_keeps_its_order_as_lanes_open_and_close()
{
	start_slow_subnet auto auto
	spawn play stream a b
	change_lanes
	tcp_was_in_order a b
}

test_forwarded_tcp_keeps_its_order_as_lanes_open_and_close()
{
	start_slow_subnet auto auto
	add_host c
	stop_loss_probes c
	ip link add eth0 netns ipor-a mtu 2044 type veth peer eth0 netns ipor-c mtu 2044
	# A veth queues a packet on its sender's CPU, where one from the other CPU can pass it.
	on a tee /sys/class/net/eth0/queues/rx-0/rps_cpus <<<2 >/dev/null
	on a sysctl -q net.ipv4.ip_forward=1
	ip_batch a <<<$'address add 203.0.113.1/24 dev eth0\nlink set eth0 up'
	ip_batch c <<-EOF
		address add 203.0.113.3/24 dev eth0
		link set eth0 up
		route add default via 203.0.113.1
	EOF
	ip_on b route add default via "${IP4[a]}"
	wait_for pings c "${IP4[b]}"

	spawn play stream c b
	change_lanes
	tcp_was_in_order c b
}

# A socket forgets its queue with its route. Half of these flows belong to the other queue.
test_a_borrower_keeps_its_lane_when_routes_are_flushed()
{
	start_slow_subnet auto auto
	open_lane a b
	play borrowers
	tcp_was_in_order a b
	expect "$(counter a conn_requests)" = 1
}

# datagrams_keep_their_order MODE
datagrams_keep_their_order()
{
	local receiver pinned=()

	# As with stock, datagrams on UD follow their thread's CPU from queue to queue.
	[[ $1 == connected ]] || pinned=(taskset -c 0)
	start_slow_subnet "$1" "$1"
	# Where only TCP can open a lane, it must be the lane of the datagrams' queue.
	lanes_carry_udp_gso || one_queue a
	adapter a rate_mbps=1000
	spawn on b "$SELFTESTS/lib/ordered_flows.py" receive 6000 "$TMP/opened"
	receiver=$!
	wait_for listening b udp 6000
	spawn on a "${pinned[@]}" "$SELFTESTS/lib/ordered_flows.py" send "${IP4[b]}" 1 1200 4
	if [[ $1 != connected ]] || ! lanes_carry_udp_gso; then
		spawn play stream a b
	fi
	carries lane
	: >"$TMP/opened"
	wait $receiver
}

test_udp_keeps_its_order_as_a_lane_opens()
{
	datagrams_keep_their_order auto
}

test_udp_keeps_its_order_as_a_lane_opens_in_connected_mode()
{
	datagrams_keep_their_order connected
}

# A peer discards data that bears an ACK from more than a window ago.
test_acks_do_not_overtake_their_flow()
{
	start_slow_subnet auto auto
	one_queue a
	open_lane a b
	play both_ways
	expect "$(snmp b TcpExtTCPChallengeACK)" = 0
	tcp_was_in_order a b
}

test_flows_get_hardware_timestamps_beside_a_lane()
{
	start_subnet auto auto
	one_queue a
	open_lane a b
	play timestamps
	tcp_was_in_order a b
}

test_sctp_takes_no_lane()
{
	local before

	modprobe sctp
	start_subnet auto auto
	# SCTP makes GSO packets, which the driver sees only when it chooses a queue.
	override /sys/module/ipor/parameters/peer_connections 1
	open_lane a b
	before=$(counter a tx_lane_packets)
	play sctp
	expect "$(counter a tx_lane_packets)" = "$before"
}

test_a_lost_last_packet_does_not_wait_for_the_adapters_timeout()
{
	start_subnet auto auto
	one_queue a
	open_lane a b
	play lose_last_packet "$(adapter_number b)" 0
	expect "$(port_counter b rx_forced_drop)" -gt 0
	expect "$(port_counter a rc_timeout)" = 0

	# On this path the loss is sure to end before the probe comes.
	set_mode a datagram
	wait_for not holds_qps a 'type RC'
	adapter a delay_ns=10000000
	set_mode a auto
	open_lane a b
	play lose_last_packet "$(adapter_number b)" 0.025
	expect "$(port_counter a rc_resent)" -gt 0
	expect "$(port_counter a rc_timeout)" = 0
	counter_above a conn_probes 0
}

test_a_flow_follows_a_bond_before_the_adapters_timeout()
{
	start_subnet auto auto auto
	one_queue a
	ip_on b address flush dev ib0
	ip_on b link set ib0 down
	ip_on c link set ib0 netns ipor-b name ib1
	defer ip_on b link del ib1
	add_bond b
	wait_for ip_on b link set bond0 type bond active_slave ib0
	wait_for pings b "${IP4[a]}"
	open_lane a b

	expect "$(play fail_over "$(adapter_number a)" "$(adapter_number b)")" = 0
	counter_above a conn_bypassed 0
}

# serves_beside_a_dead_client MODE
serves_beside_a_dead_client()
{
	start_subnet "$1" "$1" "$1"
	one_queue a
	open_lane a b
	open_lane a c
	expect "$(play serve_a_dead_client "$(adapter_number a)" "$(adapter_number c)")" = 0
}

test_a_dead_client_holds_up_no_udp_server()
{
	serves_beside_a_dead_client auto
}

test_a_dead_client_holds_up_no_udp_server_in_connected_mode()
{
	serves_beside_a_dead_client connected
}

# Host b refuses lanes for a while, and calls a meanwhile.
test_a_busy_connection_of_rfc_4755_gives_way_to_a_lane()
{
	start_subnet connected connected
	on b ethtool -K ib0 gro off
	spawn on a ping -nq -i 0.5 -s 30000 "${IP4[b]}"
	wait_for counter_above a tx_rc_packets 5
	wait_for counter_above b tx_lane_packets 5
	expect "$(counter a conn_opened)" = 1

	on b ethtool -K ib0 gro on
	IPOR_TEST_DEADLINE=$((60 + IPOR_TEST_DEADLINE)) wait_for counter_above a tx_lane_packets 0
	expect "$(counter a 'tx_drop_(send_error|backlog_full|too_big)')" = 0
}

# Host b never calls, so nothing tells a that the program has gone.
test_lanes_return_a_minute_after_xdp()
{
	without_enhanced_ipoib b
	start_subnet auto auto
	ip_on b link set ib0 xdpdrv object "$SELFTESTS/xdp.bpf.o" program frags
	send_bulk_until a b counter_above a conn_rejected_by_peer 0
	ip_on b link set ib0 xdpdrv off
	sleep 60
	IPOR_TEST_DEADLINE=2 open_lane a b
	expect "$(counter b conn_requests)" = 0
}

run_tests "$@"
