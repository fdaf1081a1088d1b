#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the links on one port share. Hosts a and b are on the same port.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

start_neighbours()
{
	DEVICE[b]=${DEVICE[a]}
	start_subnet datagram datagram datagram
}

protection_domains()
{
	rdma resource show pd dev "${DEVICE[a]}" | grep -c ipor || true
}

test_one_protection_domain()
{
	start_neighbours
	expect "$(protection_domains)" -eq 1
	ip_on a link del ib0
	talk b c
	ip_on b link del ib0
	wait_for prints 0 protection_domains
}

test_one_path_query_for_each_remote_port()
{
	local queries

	start_neighbours
	queries=$(counter b path_queries)
	pings b "${IP4[c]}" -W "$IPOR_TEST_DEADLINE"
	expect "$(counter b path_queries)" -eq "$queries"

	# The path outlives the link that asked for it.
	ip_on a link del ib0
	talk b c
}

test_shared_path_is_asked_again_after_a_subnet_event()
{
	local queries joins

	start_neighbours
	joins=$(counter b joins)
	stop_sm sm
	start_sm
	wait_for counter_above b joins "$joins"
	queries=$(counter b path_queries)
	wait_for pings b "${IP4[c]}"
	counter_above b path_queries "$queries"
}

test_down_and_up_asks_for_paths_again()
{
	local queries

	start_neighbours
	ip_on b link set ib0 down
	queries=$(counter b path_queries)
	ip_on b link set ib0 up
	wait_for pings b "${IP4[c]}"
	counter_above b path_queries "$queries"
}

run_tests "$@"
