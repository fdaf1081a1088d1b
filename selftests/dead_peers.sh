#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Dead and made-up peers delay no live one. On RoCE each takes 2 s to give up on.
# The floods must outpace that, however slow the host is.
# lab-options: --icount

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

TRACING=/sys/kernel/tracing

# Host a has the GID fe80::1, and so on. No host has sent to another yet.
start_strangers()
{
	local host

	needs_rxe
	add_ports "$@"
	for host; do
		ip address add "fe80::${NUMBER[$host]}/64" dev "roce-$host" nodad
		start_link "$host" mode datagram local "fe80::${NUMBER[$host]}"
	done
}

# Their packets also fill the 8 MiB that may wait.
test_new_peer_goes_before_dead_ones()
{
	start_strangers a b
	on a "$SELFTESTS/lib/crowd.py" peers 1200 1 4000
	counter_above a tx_drop_hold_full 0
	pings a "${IP4[b]}" -s 4000 -W "$IPOR_TEST_DEADLINE"
	expect "$(counter a path_queries)" -lt 600
}

test_new_peer_gets_through_an_arp_flood()
{
	local flooder

	start_strangers a b c
	spawn on c "$SELFTESTS/lib/crowd.py" arp "$(link_attr a address)"
	flooder=$!
	wait_for counter_above a rx_ud_packets 1500
	# Host b gives up before host a forgets the first of the made-up peers.
	on b sysctl -q net.ipv4.neigh.ib0.mcast_solicit=8
	pings b "${IP4[a]}" -W "$IPOR_TEST_DEADLINE"
	kill -0 $flooder
	expect "$(counter a path_queries)" -lt $(($(counter a rx_ud_packets) / 2))
}

# Host a still has a path for b's old link, but b's MAC address may have changed.
test_path_of_a_dead_link_is_not_given_to_its_successor()
{
	local queries

	start_strangers a b
	wait_for pings a "${IP4[b]}"
	ip_on b link del ib0
	ip_on a neighbour flush all
	queries=$(counter a path_queries)
	start_link b mode datagram local fe80::2
	pings a "${IP4[b]}" -W "$IPOR_TEST_DEADLINE"
	counter_above a path_queries "$queries"
}

failures_for()
{
	grep -c "gid=$1 err=-" $TRACING/trace || true
}

fails_often_for_a_made_up_peer()
{
	pings a 192.0.2.9 -W 0.1
	(($(failures_for fe80::9) >= 3))
}

test_dead_peer_is_asked_for_only_while_in_use()
{
	start_strangers a b
	# In this mode a keeps asking for a connection, though no bulk can flow.
	set_mode a connected
	set_mode b auto
	open_by_ping a b lane
	ip_batch a <<-EOF
		neighbour replace ${IP4[b]} dev ib0 lladdr $(link_attr b address)
		neighbour add 192.0.2.9 dev ib0 lladdr 00:00:00:09:fe:80$(printf ':00%.0s' {1..13}):09
	EOF

	cable b down
	ip neighbour flush dev roce-a
	spawn on a ping -nq -i 0.2 -s $PAST_UD "${IP4[b]}"
	wait_for counter_above a path_failures 0
	stop $!
	# Without lanes, no connection that times out can prompt a query.
	set_mode a datagram

	: >$TRACING/trace
	override $TRACING/events/ipor/ipor_path/enable 1
	wait_for fails_often_for_a_made_up_peer
	expect "$(failures_for fe80::2)" -le 1
}

run_tests "$@"
