#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the host's own traffic control does to a RoCE link's packets.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

underlay_dropped()
{
	[[ $(tc -s qdisc show dev roce-a) != *"(dropped 0,"* ]]
}

# rxe in Linux 6.12 fails the send, and with it the queue pair.
test_local_drop_keeps_the_carrier()
{
	local changes

	needs_rxe
	start_hosts datagram datagram
	changes=$(link_attr a carrier_changes)

	tc qdisc add dev roce-a root netem limit 1 delay 200ms
	flood a "${IP4[b]}"
	wait_for underlay_dropped
	stop $!
	tc qdisc del dev roce-a root

	wait_for pings a "${IP4[b]}"
	transfer a b "${IP4[b]}" 256K
	expect "$(counter a faults)" = 0
	expect "$(link_attr a carrier_changes)" = "$changes"
}

run_tests "$@"
