#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Paths and joins on the adapter's datapath: what waits for them, and what they cost.
# The guest counts instructions for time, so its races and timers repeat on any host.
# lab-options: --connectx 4 --icount

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/datapath.sh
source "$SELFTESTS/lib/datapath.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 4 --icount"'
	exit "$KSFT_SKIP"
}

# start_strangers KIND...: no host has a path to another yet.
start_strangers()
{
	local host

	add_fabric
	start_sm
	add_nodes "$@"
	for host in "${HOSTS[@]}"; do
		wait_for has_carrier "$host"
	done
	expect "$(datapath ib0 a)" = 'vendor offered'
}

# expect_in_order ADDRESS COUNT: host b listens; "wait $!" gives its verdict.
expect_in_order()
{
	spawn on b timeout "$IPOR_TEST_DEADLINE" "$SELFTESTS/lib/numbered.py" receive "$@"
	wait_for listening b udp 6000
}

send_numbered()
{
	on a "$SELFTESTS/lib/numbered.py" send "$@"
}

# netem sends from a timer, and so goes on while the link's worker resends.
pace_from_a_timer()
{
	on a tc qdisc add dev ib0 root netem delay 200ms rate 20mbit limit 10000
}

test_packets_that_wait_for_a_path_are_not_overtaken()
{
	start_strangers auto auto
	keep_quiet a b
	pace_from_a_timer
	expect_in_order "${IP4[b]}" 1000
	send_numbered "${IP4[b]}" 1000 4
	wait $!
}

# The switch may learn of a sender after its first packets, so these do not cross it.
test_packets_that_wait_for_a_join_are_not_overtaken()
{
	DEVICE[b]=${DEVICE[a]}
	start_strangers auto auto
	pace_from_a_timer
	expect_in_order 239.1.2.3 1000
	wait_for is_member b ff12:401b:ffff::f01:203
	send_numbered 239.1.2.3 1000 4
	wait $!
}

test_packet_that_waits_for_a_connection_holds_up_only_its_flow()
{
	start_subnet connected connected
	expect_in_order "${IP4[b]}" 20
	set_port b drop_mads 100
	send_numbered "${IP4[b]}" 20 9000
	pings a "${IP4[b]}"
	expect "$(counter a conn_opened)" -eq 0
	set_port b drop_mads 0
	wait $!
}

run_tests "$@"
