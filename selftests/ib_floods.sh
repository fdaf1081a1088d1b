#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A link endures floods of destinations or damaged frames, and its peers keep working.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

: "${IPOR_FUZZ_SEED:=1}" "${IPOR_FUZZ_COUNT:=2000}"

# The SA gets this many requests of a class at a time. Joins have one class, and paths four.
MAX_UNANSWERED=8

crowd()
{
	on a "$SELFTESTS/lib/crowd.py" "$@"
}

# A silent SA lets the most pile up.
start_with_a_silent_sa()
{
	start_subnet auto auto
	open_only_lane a b
	start_stream a b "${IP4[b]}"
	keeps_counting a tx_lane_packets
	set_port sm drop_mads 100
	defer set_port sm drop_mads 0
}

# unanswered ASKED FAILED: by one reading of those counters
unanswered()
{
	on a ethtool -S ib0 | awk -v asked="$1:" -v failed="$2:" \
		'$1 == asked { n += $2 } $1 == failed { n -= $2 } END { print n }'
}

# The stream survives, and ARP shows that broadcast works too.
peer_still_works()
{
	finish_stream
	ip_on a neighbour flush all
	open_lane a b
}

test_packets_to_one_unknown_peer()
{
	start_with_a_silent_sa
	crowd peers 1 64 100
	expect "$(counter a tx_drop_hold_full)" = 0
	wait_for counter_above a tx_drop_unresolved 63
	crowd peers 1 2000 100
	counter_above a tx_drop_hold_full 0
	peer_still_works
}

test_unknown_peers()
{
	local answered

	start_with_a_silent_sa
	answered=$(unanswered path_queries path_failures)
	crowd peers 5000 1 2000
	# Only the link's 8 MiB can cost a peer its one packet. A slow host must fill
	# them before it forgets the peers.
	set_mode a connected
	crowd peers 300 1 60000
	counter_above a tx_drop_hold_full 0
	expect $(($(unanswered path_queries path_failures) - answered)) -le $((4 * MAX_UNANSWERED))
	peer_still_works
}

test_groups()
{
	local answered

	start_with_a_silent_sa
	answered=$(unanswered joins join_failures)
	crowd groups 2148 1 100
	expect "$(counter a tx_drop_table_full)" = 0
	expect $(($(unanswered joins join_failures) - answered)) -le $MAX_UNANSWERED
	peer_still_works
	ip_on a link set ib0 down
}

groups()
{
	on a ipor show ib0 | grep -c ff12:
}

# A lean device has 4096 address handles, and its links may use half.
test_groups_keep_to_the_devices_address_handles()
{
	start_subnet lean=1 auto auto
	set_port sm drop_mads 100
	defer set_port sm drop_mads 0
	crowd groups 1100 1 100
	counter_above a tx_drop_table_full 0
	expect "$(groups)" -le 1024
	expect "$(counter a groups_over_limit)" = 0
	spawn crowd listen 2100
	wait_for counter_above a groups_over_limit 0
	expect "$(groups)" -le 2048
	pings a "${IP4[b]}" -W "$IPOR_TEST_DEADLINE"
	ip_on a link set ib0 down
}

joins_traced_beyond()
{
	(($(grep -c ipor_join /sys/kernel/tracing/trace) > $1))
}

# A lean device holds 128 groups.
test_groups_that_the_device_cannot_hold_cost_one_join()
{
	local joins hog

	start_subnet lean=1 auto auto
	spawn crowd listen 140
	hog=$!
	wait_for counter_above a joins 140
	wait_for counter_above a join_failures 12
	spawn on a socat -u UDP4-RECV:6000,ip-add-membership=239.1.2.3:ib0 "CREATE:$TMP/heard"
	wait_for is_member a ff12:401b:ffff::f01:203

	joins=$(counter a joins)
	: >/sys/kernel/tracing/trace
	override /sys/kernel/tracing/events/ipor/ipor_join/enable 1
	wait_for joins_traced_beyond 50
	# IGMP and MLD reports may still need their groups.
	expect "$(counter a joins)" -le $((joins + 2))

	stop $hog
	wait_for says_to_group b 239.1.2.3
}

peers()
{
	on "$1" ipor show ib0 | grep -c '^  fe80:' || true
}

# A lean device has 4096 address handles, and its links may use half.
test_links_share_a_device_and_make_room_for_new_peers()
{
	local other

	DEVICE[b]=${DEVICE[a]}
	add_fabric lean=1
	start_sm
	add_nodes datagram datagram datagram
	wait_for has_carrier a
	wait_for has_carrier b
	wait_for has_carrier c

	# A slow SA would still be answering the flood when the pings need it.
	set_port sm drop_mads 100
	defer set_port sm drop_mads 0
	spawn on b "$SELFTESTS/lib/crowd.py" peers 2500 1 100
	other=$!
	crowd peers 2500 1 100
	wait $other
	# A link may always have half of an equal share.
	expect $(($(peers a) + $(peers b))) -le $((2048 + 512))
	set_port sm drop_mads 0
	pings a "${IP4[c]}" -W "$IPOR_TEST_DEADLINE"
	pings b "${IP4[c]}" -W "$IPOR_TEST_DEADLINE"
}

arrives_by()
{
	local before

	before=$(counter a "rx_$1_packets")
	pings b "${IP4[a]}" && counter_above a "rx_$1_packets" "$before"
}

# endure_damage ud|rc: stock refuses some of the frames, and sends ARP by UD.
endure_damage()
{
	local before

	wait_for arrives_by "$1"
	before=$(counter a "rx_$1_packets")
	on b "$SELFTESTS/lib/bad_frames.py" "$(link_attr a address)" \
		"$IPOR_FUZZ_SEED" "$IPOR_FUZZ_COUNT"
	wait_for counter_above a "rx_$1_packets" $((before + IPOR_FUZZ_COUNT / 2))
	# Any host of a partition can claim another's address.
	ip_on a neighbour flush all
	wait_for arrives_by "$1"
	echo "$(($(counter a "rx_$1_packets") - before)) frames arrived"
}

test_damaged_datagrams()
{
	start_subnet auto datagram
	endure_damage ud
}

test_damaged_rc_messages()
{
	start_subnet connected stock-connected
	endure_damage rc
}

run_tests "$@"
