#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The MTU is what the fabric can carry, and no packet vanishes for its size.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

has_mtu()
{
	prints "$2" link_attr "$1" mtu
}

# carries MTU: a packet of that size crosses; the stack refuses one byte more.
carries()
{
	wait_for has_mtu a "$1"
	wait_for has_mtu b "$1"
	wait_for pings_at_mtu a "${IP4[b]}" "$1"
	# Below 1280 a link has no IPv6.
	(($1 < 1280)) || wait_for pings_at_mtu b "${IP6[a]}" "$1"
	refuses 'too long' pings_at_mtu a "${IP4[b]}" $(($1 + 1))
}

set_mtu()
{
	ip_on a link set ib0 mtu "$1"
	ip_on b link set ib0 mtu "$1"
}

set_underlay_mtu()
{
	ip link set roce-a mtu "$1"
	ip link set roce-b mtu "$1"
}

test_underlay_of_9000_gives_4092()
{
	needs_rxe
	start_hosts datagram datagram
	carries 4092
}

test_underlay_of_1500_gives_1020()
{
	needs_rxe
	add_rxe_switch 1500
	start_hosts datagram auto
	carries 1020
	transfer a b "${IP4[b]}" 256K
}

test_follows_the_underlay()
{
	needs_rxe
	start_hosts auto auto
	open_lane a b
	set_underlay_mtu 2200
	carries 2044
	open_lane a b
	transfer a b "${IP4[b]}" 256K
	set_underlay_mtu 9000
	carries 4092
}

test_a_chosen_mtu_stays()
{
	needs_rxe
	start_hosts datagram datagram
	set_mtu 1400
	carries 1400
	set_underlay_mtu 1500
	carries 1020
	set_underlay_mtu 9000
	wait_for has_mtu a 1400
	wait_for has_mtu b 1400
	wait_for pings_at_mtu a "${IP4[b]}" 1400
}

test_each_size_works_or_is_visibly_capped()
{
	local mtu shown

	needs_rxe
	add_rxe_switch 2200
	start_hosts datagram datagram
	for mtu in 2044 4092 10236; do
		set_mtu $mtu || true
		shown=$(link_attr a mtu)
		expect "$shown" -le $mtu
		carries "$shown"
	done
}

test_connected_carries_65520()
{
	start_hosts connected connected
	set_mtu 65520
	carries 65520
	refuses mtu ip_on a link set ib0 mtu 65521
}

test_leaving_connected_lowers_the_mtu()
{
	local mtu

	start_hosts connected datagram
	mtu=$(link_attr b mtu)
	ip_on a link set ib0 mtu 65520
	set_mode a datagram
	carries "$mtu"
}

test_large_unicast_reaches_a_datagram_peer()
{
	local before

	start_hosts connected datagram
	ip_on a link set ib0 mtu 65520
	open_by_ping a b rc
	before=$(counter b rx_rc_packets)
	wait_for pings_at_mtu a "${IP4[b]}" 65520
	counter_above b rx_rc_packets "$before"
}

path_mtu_is()
{
	pings_at_mtu a "$1" 8192 || true
	[[ $(ip_on a route get "$1") == *"mtu $2"* ]]
}

# Without the RC flag in its address a peer can be reached by UD alone.
test_ud_only_peer_lowers_the_path_mtu()
{
	local address mtu

	start_hosts connected datagram
	ip_on a link set ib0 mtu 65520
	address=$(link_attr b address)
	mtu=$(link_attr b mtu)
	ip_on a neigh replace "${IP4[b]}" dev ib0 lladdr "00${address:2}"
	ip_on a neigh replace "${IP6[b]}" dev ib0 lladdr "00${address:2}"
	wait_for path_mtu_is "${IP4[b]}" "$mtu"
	wait_for path_mtu_is "${IP6[b]}" "$mtu"
	transfer a b "${IP4[b]}" 256K
}

test_large_multicast_is_a_counted_drop()
{
	start_hosts connected datagram
	ip_on a link set ib0 mtu 65520
	on b sysctl -q net.ipv4.icmp_echo_ignore_broadcasts=0
	wait_for pings a 224.0.0.1 -I ib0
	expect "$(counter a tx_drop_too_big)" = 0
	not pings a 224.0.0.1 -I ib0 -s 8192
	wait_for counter_above a tx_drop_too_big 0
}

test_flow_survives_the_switch_to_connected()
{
	start_hosts datagram datagram
	one_queue a
	start_stream a b "${IP4[b]}"
	set_mode a connected
	set_mode b connected
	set_mtu 65520
	open_by_ping a b lane
	wait_for counter_above b 'rx_(rc|lane)_packets' 20
	finish_stream
	carries 65520

	spawn on b tcpdump -nqp -i ib0 -c 1 -w "$TMP/syn" -Z root 'tcp[tcpflags] = tcp-syn'
	wait_for test -e "$TMP/syn"
	transfer a b "${IP4[b]}" 256K
	wait_for test -s "$TMP/syn"
	expect "$(tcpdump -nr "$TMP/syn" -Z root)" '=~' 'mss 65480'
}

run_tests "$@"
