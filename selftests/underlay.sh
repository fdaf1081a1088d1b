#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the host's own handling of the underlay does to a RoCE link.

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

state_is()
{
	[[ $(ip_on a -d link show ib0) == *" state $1 "* ]]
}

test_follows_the_link_local_address()
{
	local address

	needs_rxe
	start_hosts datagram datagram
	address=$(ip -j address show roce-a scope link | jq -r '.[0].addr_info[0].local')

	ip address del "$address/64" dev roce-a
	wait_for state_is no-address
	ip address add "$address/64" dev roce-a
	wait_for pings a "${IP4[b]}"
}

test_link_cannot_become_a_slave_of_its_underlay()
{
	needs_rxe
	modprobe bonding max_bonds=0
	ip link add bond0 up type bond mode active-backup
	defer ip link del bond0
	rdma link add rxe_bond type rxe netdev bond0
	defer rdma link del rxe_bond
	wait_for ip link add over parentdev rxe_bond type ipor
	not ip link set over master bond0
	ethtool bond0
}

run_tests "$@"
