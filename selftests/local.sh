#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# RoCE on an IPv4 GID, chosen with "local".

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

declare -A UNDERLAY=([a]=198.51.100.1 [b]=198.51.100.2)

# start_ipv4_hosts MODE-OF-A MODE-OF-B [OPTION...], on an underlay without IPv6
start_ipv4_hosts()
{
	local host options=("${@:3}")

	needs_rxe
	add_ports a b
	for host in a b; do
		write /proc/sys/net/ipv6/conf/roce-$host/disable_ipv6 1
		ip address add "${UNDERLAY[$host]}/24" dev roce-$host
		start_link $host mode "$1" local "${UNDERLAY[$host]}" "${options[@]}"
		shift
	done
}

test_carries_ipv4_and_ipv6()
{
	start_ipv4_hosts auto auto
	expect "$(link_attr a address)" '=~' ':ff:ff:c6:33:64:01$'
	expect "$(ip_on a -d link show ib0)" '=~' "local ${UNDERLAY[a]}"
	open_lane a b
	open_lane b a "${IP6[a]}"
	transfer a b "${IP6[b]}" 1M
}

test_standard_wire()
{
	start_ipv4_hosts connected datagram
	open_by_ping a b rc
	wait_for pings_at_mtu b "${IP4[a]}" 4092
	transfer b a "${IP4[a]}" 1M
}

test_congestion_marks_reach_the_packet()
{
	start_ipv4_hosts datagram datagram tclass 2
	passes_congestion_marks_on
}

in_underlay_group()
{
	[[ $(ip -4 maddress show dev "roce-$1") == *' 239.'* ]]
}

test_groups_map_into_239()
{
	start_ipv4_hosts datagram datagram
	on b sysctl -q net.ipv4.icmp_echo_ignore_broadcasts=0
	ip_on b address add 225.1.2.3 dev ib0 autojoin
	wait_for pings a 225.1.2.3 -I ib0
	in_underlay_group b
	ip_on b link set ib0 down
	wait_for not in_underlay_group b
}

test_follows_its_address()
{
	start_ipv4_hosts auto auto
	open_lane a b
	ip address del "${UNDERLAY[a]}/24" dev roce-a
	wait_for not has_carrier a
	ip address add "${UNDERLAY[a]}/24" dev roce-a
	wait_for has_carrier a
	# Only UD returns: rxe loses QP 1 for good when a DREQ finds no address.
	wait_for pings b "${IP4[a]}"
	transfer a b "${IP4[b]}" 256K
}

test_waits_for_a_late_address()
{
	needs_rxe
	add_ports a b
	ip address add "${UNDERLAY[b]}/24" dev roce-b
	start_link b local "${UNDERLAY[b]}"
	add_link a local "${UNDERLAY[a]}"
	link_up a
	wait_for shows_state a no-address
	ip address add "${UNDERLAY[a]}/24" dev roce-a
	open_lane a b
	open_lane b a
}

shows_state()
{
	[[ $(ip_on "$1" -d link show ib0) == *"state $2"* ]]
}

test_bad_addresses_are_named()
{
	needs_rxe
	add_ports a
	ip address add "${UNDERLAY[a]}/24" dev roce-a
	refuses 'local|address' add_link a local nonsense
	refuses 'local|address' add_link a local 239.1.1.1
	refuses 'ipv6' add_link a local "${UNDERLAY[a]}" sa 198.51.100.9
	not ip_on a link show ib0
}

run_tests "$@"
