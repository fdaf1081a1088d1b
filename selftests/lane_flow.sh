#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What gets a connection, and how fast it may send, on a wire that takes time.
# lab-options: --connectx 4

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 4"'
	exit "$KSFT_SKIP"
}

# bulk HOST ARG...: lib/bulk.py
bulk()
{
	on "$1" "$SELFTESTS/lib/bulk.py" "${@:2}"
}

# open_lane_for_all FROM TO: in connected mode datagrams take it too, which lets a case
# load it as it likes.
open_lane_for_all()
{
	set_mode "$1" connected
	one_queue "$1"
	open_by_ping "$1" "$2" lane
}

# add_crowd COUNT: a's neighbours 10.0.0.1 and on take RC, but b's port lacks their QPNs.
add_crowd()
{
	local gid i

	gid=$(link_attr b address)
	{
		echo address add 10.0.255.254/16 dev ib0
		for ((i = 1; i <= $1; i++)); do
			printf 'neighbour add 10.0.%d.%d dev ib0 lladdr 80:7f:%02x:%02x:%s\n' \
				$((i >> 8)) $((i & 255)) $((i >> 8)) $((i & 255)) "${gid:12}"
		done
	} | ip_batch a
}

test_a_ping_to_each_of_1000_peers_opens_no_connection()
{
	start_subnet auto auto
	add_crowd 1000
	on a python3 -IS - <<-EOF
		import socket
		end = socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_ICMP)
		for i in range(1, 1001):
		    end.sendto(bytes.fromhex('0800f7ff') + bytes(60), (f'10.0.{i >> 8}.{i & 255}', 0))
	EOF
	wait_for counter_above a tx_ud_packets 1000
	expect "$(counter a conn_requests)" = 0
}

test_only_bulk_tcp_takes_a_lane()
{
	local before

	start_subnet auto auto
	one_queue a
	transfer a b "${IP4[b]}" 256K
	expect "$(counter a conn_requests)" = 0

	wait_for eval "transfer a b ${IP4[b]} 4M && counter_above a tx_lane_packets 0"
	# Its ACKs need none.
	expect "$(counter b conn_requests)" = 0

	before=$(counter a tx_lane_packets)
	pings a "${IP4[b]}"
	bulk a flood 1 40 "${IP4[b]}"
	spawn on b socat TCP-LISTEN:7,reuseaddr,fork PIPE
	wait_for listening b tcp 7
	bulk a talk 0 "${IP4[b]}"
	expect "$(counter a tx_lane_packets)" = "$before"

	bulk a talk 8000 "${IP4[b]}"
	expect "$(counter a tx_lane_packets)" -gt $((before + 20))

	# Nor do small flows follow bulk to the same peer.
	flood_tcp a b
	keeps_counting a tx_lane_packets
	before=$(counter a tx_ud_packets)
	bulk a talk 0 "${IP4[b]}"
	counter_above a tx_ud_packets $((before + 20))
}

test_a_peer_gets_four_lanes_of_eight_queues()
{
	add_fabric
	start_sm
	modprobe ipor
	add_host a
	ip link add ib0 netns ipor-a numtxqueues 8 parentdev "${DEVICE[a]}" type ipor datapath verbs
	link_up a
	add_node b auto
	wait_for_hosts
	spawn on b iperf3 -s
	wait_for listening b tcp 5201
	spawn on a iperf3 -c "${IP4[b]}" -P 64 -t 0 -i 0
	wait_for counter_above a conn_opened 3
	wait_for counter_above a tx_lane_packets $(($(counter a tx_lane_packets) + 500))
	expect "$(counter a conn_requests)" = 4
}

# doze HOST: it takes what has arrived only five times a second.
doze()
{
	on "$1" tee /sys/class/net/ib0/gro_flush_timeout <<<200000000 >/dev/null
	on "$1" tee /sys/class/net/ib0/napi_defer_hard_irqs <<<1000 >/dev/null
}

test_credits_keep_a_sender_from_overrunning_a_slow_receiver()
{
	local before

	start_subnet auto auto
	open_lane_for_all a b
	doze b
	before=$(counter b rx_lane_packets)
	spawn bulk a flood 1 0 "${IP4[b]}"
	wait_for counter_above b rx_lane_packets $((before + 400))
	expect "$(port_counter a rc_rnr_nak)" = 0
	expect "$(counter a 'tx_drop_.*|conn_failed|conn_stalled')" = 0
}

test_many_lanes_that_wake_at_once_find_buffers()
{
	local received refused

	add_fabric
	start_sm
	modprobe ipor
	add_host a
	ip link add ib0 netns ipor-a numtxqueues 20 parentdev "${DEVICE[a]}" type ipor datapath verbs
	link_up a
	add_node b auto
	wait_for_hosts
	one_queue b
	# One host stands in for the five that would have 20 lanes.
	connect_at_once
	wait_for eval "bulk a flood 200 200 ${IP4[b]} && counter_above a conn_opened 19"
	wait_for is_quiet a

	doze b
	received=$(counter b rx_lane_packets)
	refused=$(port_counter a rc_rnr_nak)
	bulk a flood 160 160 "${IP4[b]}"
	wait_for counter_above b rx_lane_packets $((received + 159))
	expect "$(port_counter a rc_rnr_nak)" = "$refused"
}

# is_quiet HOST: its lanes pause for long enough to lose their credit.
is_quiet()
{
	local before

	before=$(counter "$1" tx_lane_packets)
	sleep 0.5
	not counter_above "$1" tx_lane_packets "$before"
}

# mlx5 must not take the completions of b's credit reports for those of its SRQ.
test_down_with_unread_completions()
{
	local host

	start_subnet auto auto auto
	one_queue b
	for host in a c; do
		open_lane_for_all $host b
		spawn bulk $host short 1000000 "${IP4[b]}"
	done
	wait_for counter_above b rx_lane_packets 5000
	doze b
	wait_for counter_above b rx_lane_packets $(($(counter b rx_lane_packets) + 100))
	ip_on b link set ib0 down
	link_up b
	# On a busy machine the short packets are too few to earn a connection.
	spawn on a ping -q -s $PAST_UD "${IP4[b]}"
	wait_for counter_above b conn_accepted 2
}

test_overrunning_stock_costs_a_connection_and_no_long_wait()
{
	without_enhanced_ipoib b
	start_subnet connected stock-connected
	one_queue a
	wait_for pings a "${IP4[b]}" -s 30000
	doze b
	spawn bulk a flood 1 0 "${IP4[b]}"
	wait_for counter_above a conn_overrun 0
	stop $!
	wait_for pings a "${IP4[b]}" -s 30000
	expect "$(counter a 'conn_failed|conn_stalled|tx_drop_too_big')" = 0
}

# overtakes HOST: a packet to it leaves a while many to b still wait.
overtakes()
{
	(($(bulk a overtake "${IP4[b]}" "${IP4[$1]}") > 20))
}

test_a_small_flow_overtakes_bulk_on_a_full_lane()
{
	start_subnet auto auto
	open_lane_for_all a b
	adapter a rate_mbps=100
	wait_for overtakes b
	# An urgent packet that is dropped leaves early too.
	expect "$(counter a 'tx_drop_.*')" = 0
}

# The peer makes steady progress, and the qdisc is a FIFO.
test_a_slow_peer_holds_up_no_other()
{
	start_subnet auto auto datagram
	open_lane_for_all a b
	on a tc qdisc replace dev ib0 root pfifo
	adapter b rate_mbps=100
	wait_for overtakes c
}

test_a_path_does_not_wait_for_firmware_commands()
{
	add_fabric
	start_sm
	add_nodes auto auto auto
	wait_for has_carrier c
	wait_for pings a "${IP4[b]}"
	add_crowd 250
	# The made-up peers speak no TCP.
	connect_at_once
	defer adapter a command_us=1000
	adapter a command_us=50000
	bulk a flood 1 250 10.0.0.{1..250}
	wait_for counter_above a conn_requests 20
	wait_for pings a "${IP4[c]}"
	expect "$(counter a conn_requests)" -lt 200
}

run_tests "$@"
