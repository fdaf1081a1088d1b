#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Seeing into a link and tuning it: ethtool and the tracepoints.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

TRACING=/sys/kernel/tracing

# setting HOST OPTION NAME: the current value, which ethtool prints last
setting()
{
	on "$1" ethtool "$2" ib0 | sed -nE "s/^$3:\s+(\S+).*/\1/p" | tail -n 1
}

reason_is()
{
	[[ $(on a ethtool ib0) == *"Link detected: no ($1"* ]]
}

test_identity_and_reasons()
{
	local rate

	add_fabric
	add_node a auto
	wait_for reason_is 'Autoneg, No partner detected'
	expect "$(setting a -i driver)" = ipor
	expect "$(setting a -i bus-info)" = softib.0

	set_port a link down
	wait_for reason_is 'No cable'
	set_port a link up
	start_sm
	wait_for has_carrier a
	rate=$(port_attr a rate)
	expect "$(link_attr a speed)" = "${rate%% *}000"

	ip_on a link del ib0
	add_link a pkey 0x8123
	link_up a
	wait_for reason_is 'Logical mismatch'
}

test_tuning_under_traffic()
{
	local changes host

	start_subnet auto auto
	changes=$(link_attr a carrier_changes)
	open_two_lanes a b
	start_stream a b "${IP4[b]}"
	keeps_counting a tx_lane_packets

	for host in a b; do
		on $host ethtool -G ib0 tx 16 rx 16
		on $host ethtool -L ib0 combined 1
		on $host ethtool -C ib0 adaptive-rx off rx-usecs 50 rx-frames 8
	done
	expect "$(setting a -g TX) $(setting a -g RX)" = "16 16"
	expect "$(setting a -l Combined)" = 1
	expect "$(setting a -c rx-usecs)" = 50
	keeps_counting a tx_lane_packets
	# Without GSO packets, no flow is bulk.
	on a ethtool -K ib0 tso off
	on b ethtool -K ib0 tso off
	keeps_counting a tx_ud_packets

	for host in a b; do
		on $host ethtool -G ib0 tx 1024 rx 2048
		on $host ethtool -L ib0 combined 2
		on $host ethtool -C ib0 adaptive-rx on
		on $host ethtool -K ib0 tso on
	done
	keeps_counting a tx_lane_packets
	finish_stream
	expect "$(link_attr a carrier_changes)" = "$changes"
	expect "$(counter a faults)" = 0
}

test_one_channel_uses_one_queue()
{
	local cpu sent received

	start_subnet auto auto
	queue_per_cpu a
	one_queue a
	sent=$(counter a tx_queue_1_packets)
	for cpu in 0 1; do
		wait_for on a taskset -c $cpu ping -nq -c 3 -i 0.1 "${IP4[b]}"
	done
	expect "$(counter a tx_queue_1_packets)" = "$sent"

	received=$(counter a rx_queue_1_packets)
	open_two_lanes b a
	expect "$(counter a rx_queue_1_packets)" = "$received"
}

# netdev_dump HOST COMMAND ARGUMENTS: from the netdev family, as JSON
netdev_dump()
{
	local linux=$KSFT_DIR/../../..

	on "$1" python3 "$linux/tools/net/ynl/cli.py" --no-schema --output-json \
		--spec "$linux/Documentation/netlink/specs/netdev.yaml" --dump "$2" --json "$3"
}

# queue_stats HOST: those of ib0, a line for each queue
queue_stats()
{
	netdev_dump "$1" qstats-get '{"scope": "queue"}' |
		jq -r '.[] | ."queue-type" as $type | "\($type)_queue_\(."queue-id")" as $queue |
			"\($queue)_packets: \(.[$type + "-packets"])",
			"\($queue)_bytes: \(.[$type + "-bytes"])"' | sort
}

test_standard_queue_statistics()
{
	local sent

	grep -q netdev_nl_qstats_get /proc/kallsyms || skip "needs Linux 6.9"
	start_subnet auto auto
	# Each NAPI instance serves a receive queue and a transmit queue.
	expect "$(netdev_dump a queue-get '{}' |
		jq -c 'map(."napi-id" | values) | group_by(.) | map(length)')" = '[2,2]'
	exchange a b 256K
	queue_per_cpu a
	wait_for on a taskset -c 1 ping -nq -c 1 "${IP4[b]}"
	counter_above a tx_queue_1_bytes 0
	set_port a link down
	wait_for not has_carrier a
	diff <(queue_stats a) <(on a ethtool -S ib0 | grep -o '[rt]x_queue.*' | sort)
	counter_above a 'rx_queue_._bytes' 262144

	# The device's total keeps what a queue sent before it went out of use.
	sent=$(counter a 'tx_queue_._bytes')
	on a ethtool -L ib0 combined 1
	expect "$(netdev_dump a qstats-get '{}' | jq '.[0]."tx-bytes"')" = "$sent"
}

test_totals_cover_lanes_under_stocks_names()
{
	start_subnet auto auto stock-datagram
	expect "$(comm -23 <(counter_names c) <(counter_names a))" = ""
	lane_counts_segments
}

# A GSO packet has more segments than this ring has entries.
test_smallest_ring_carries_bulk()
{
	start_subnet datagram datagram
	on a ethtool -G ib0 tx 16
	transfer a b "${IP4[b]}"
	expect "$(counter a 'tx_drop_backlog_full|faults')" = 0
}

test_bad_settings()
{
	add_fabric
	add_node a auto
	refuses 'at least 16' on a ethtool -G ib0 tx 15
	refuses 'exceeds maximum' on a ethtool -G ib0 rx 100000
	refuses 'exceeds maximum' on a ethtool -L ib0 combined 65
	refuses 'at most 65535' on a ethtool -C ib0 rx-usecs 65536
	refuses 'invalid argument' on a ethtool -C ib0 adaptive-rx off rx-usecs 65535
	expect "$(setting a -c 'Adaptive RX')" = on
}

test_tracepoints()
{
	modprobe ipor
	write "$TRACING/trace" ''
	override "$TRACING/events/ipor/enable" 1

	start_subnet auto auto
	open_lane a b
	wait_for grep -q 'ipor_conn: dev=ib0 .* outbound lane conn_opened' "$TRACING/trace"
	grep -q 'ipor_state: dev=ib0 state=running' "$TRACING/trace"
	grep -q 'ipor_join: dev=ib0 gid=ff12:401b:ffff::ffff:ffff err=0' "$TRACING/trace"
	grep -q 'ipor_path: dev=ib0 gid=fe80::.* err=0' "$TRACING/trace"

	override "$TRACING/events/skb/kfree_skb/enable" 1
	on a socat -u - INTERFACE:ib0 <<<'a frame whose protocol is these very letters'
	wait_for grep -q 'kfree_skb: .* reason: UNHANDLED_PROTO' "$TRACING/trace"
	expect "$(counter a tx_drop_protocol)" = 1
}

run_tests "$@"
