#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unicast, multicast and broadcast, in every mode, also over a poor network.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

# Only the few packets that find neighbours or open a socket may take another transport.
MAX_STRAYS=30

# open_transport FROM TO ud|rc|lane: the one that all its bulk then takes
open_transport()
{
	one_queue "$1"
	case $3 in
	ud) wait_for sends_by "$1" ud "${IP4[$2]}" ;;
	rc) open_by_ping "$@" ;;
	lane) open_lane "$1" "$2" ;;
	esac
}

# arrives_by HOST TRANSPORT BYTES COMMAND...: that brings the host so many bytes that way.
# It sets STRAYS to the number of packets that came another way.
arrives_by()
{
	local named all

	named=$(counter "$1" "rx_$2_packets")
	all=$(counter "$1" 'rx_(ud|rc|lane)_packets')
	"${@:4}"
	named=$(($(counter "$1" "rx_$2_packets") - named))
	STRAYS=$(($(counter "$1" 'rx_(ud|rc|lane)_packets') - all - named))
	expect $named -ge $(($3 / 65536))
}

# exchange TRANSPORT-OF-A TRANSPORT-OF-B
exchange()
{
	local host transport

	open_transport a b "$1"
	open_transport b a "$2"
	wait_for pings a "${IP6[b]}" -s 20000
	arrives_by b "$1" $((512 << 10)) transfer a b "${IP4[b]}" 512K
	expect $STRAYS -le $MAX_STRAYS
	arrives_by a "$2" $((512 << 10)) transfer b a "${IP6[a]}" 512K
	expect $STRAYS -le $MAX_STRAYS
	for host in a b; do
		for transport in rc lane; do
			[[ $transport == "$1" ]] ||
				expect "$(counter $host "tx_${transport}_packets")" = 0
		done
		shift
	done
}

test_datagram()
{
	start_hosts datagram datagram
	exchange ud ud
}

test_auto()
{
	start_hosts auto auto
	exchange lane lane
}

test_connected()
{
	start_hosts connected connected
	exchange lane lane
}

test_auto_and_datagram()
{
	start_hosts auto datagram
	send_bulk_until a b counter_above a conn_rejected_by_peer 0
	exchange ud ud
}

test_auto_and_connected()
{
	start_hosts auto connected
	exchange lane lane
}

# A datagram link refuses lanes, so its peer falls back to RFC 4755.
test_connected_and_datagram()
{
	start_hosts connected datagram
	exchange rc ud
	expect "$(counter b rx_rc_packets)" -gt 0
}

# answers HOST GROUP: the addresses that answer its ping, in one line
answers()
{
	on "$1" ping -nbL -c 3 -i 0.2 -W 2 -I ib0 "$2" 2>/dev/null |
		grep -oP 'bytes from \K\S+(?=:)' | sort -u | xargs
}

start_three_hosts()
{
	local host

	start_hosts auto connected datagram
	for host in a b c; do
		on $host sysctl -q net.ipv4.icmp_echo_ignore_broadcasts=0
	done
}

# join HOST GROUP, until "stop $!"
join()
{
	local socket=UDP4-RECV:6000,ip-add-membership=$2

	[[ $2 == *:* ]] && socket="UDP6-RECV:6000,ipv6-join-group=[$2]"
	spawn on "$1" socat -u "$socket:ib0" /dev/null
}

# multicast GROUP ADDRESS-OF-B ADDRESS-OF-C. Host a sends without being a member.
multicast()
{
	local before member

	join b "$1"
	member=$!
	wait_for prints "$2" answers a "$1"
	join c "$1"
	wait_for prints "$2 $3" answers a "$1"
	wait_for prints "$2" answers c "$1"
	stop $member
	wait_for prints "$3" answers a "$1"

	# The link has left the group, not only the stack.
	before=$(counter b rx_ud_packets)
	on a ping -nq -c 100 -i 0.002 -I ib0 "$1"
	expect "$(counter b rx_ud_packets)" -lt $((before + 50))
}

test_ipv4_multicast()
{
	start_three_hosts
	multicast 239.1.2.3 "${IP4[b]}" "${IP4[c]}"
}

test_ipv6_multicast()
{
	start_three_hosts
	multicast ff15::1234 "${IP6[b]}" "${IP6[c]}"
}

test_broadcast()
{
	start_three_hosts
	on a sysctl -q net.ipv4.icmp_echo_ignore_broadcasts=1
	wait_for prints "${IP4[b]} ${IP4[c]}" answers a 192.0.2.255
}

address_state()
{
	ip_on "$1" -j address show dev ib0 to "$2" | jq -r '.[0].addr_info[] | select(.local) |
		if .dadfailed then "duplicate" elif .tentative then "tentative" else "unique" end'
}

# A link that heard its own probes would find every address taken.
test_duplicate_address_detection()
{
	start_hosts auto auto
	wait_for pings a "${IP6[b]}"
	on a sysctl -q net.ipv6.conf.ib0.{enhanced_dad=0,dad_transmits=3}
	ip_on a address add 2001:db8::99/64 dev ib0
	ip_on a address add "${IP6[b]}/64" dev ib0
	wait_for prints unique address_state a 2001:db8::99
	wait_for prints duplicate address_state a "${IP6[b]}"
}

test_pkeys_are_separate_domains()
{
	needs_rxe
	add_ports a b c
	start_link a pkey 0x8001
	start_link b pkey 0x0001
	start_link c pkey 0x8002
	wait_for pings a "${IP4[b]}"
	wait_for pings a "${IP6[b]}"
	unreachable a "${IP4[c]}"
	unreachable c "${IP6[b]}"
}

test_peer_returns_with_a_new_qpn()
{
	start_hosts auto auto
	open_lane a b
	ip_on b link del ib0
	start_link b
	wait_for pings b "${IP4[a]}"
	open_lane a b
}

switch_has_dropped()
{
	[[ $(tc -s qdisc show dev roce-b-sw) =~ dropped\ [1-9] ]]
}

# transfer_with_loss TRANSPORT: a transfer may be lucky, and lose nothing. Or its lane
# may lose so much at once that the rest goes by UD.
transfer_with_loss()
{
	local before

	before=$(counter b "rx_$1_packets")
	for _ in {1..6}; do
		transfer a b "${IP4[b]}" 1M
		switch_has_dropped && counter_above b "rx_$1_packets" $((before + 15)) && break
	done
	switch_has_dropped
}

# poor_network MODE-OF-A MODE-OF-B TRANSPORT
poor_network()
{
	needs_rxe
	start_hosts "$1" "$2"
	open_transport a b "$3"
	impair a loss 1% delay 1ms reorder 5%
	impair b loss 2% duplicate 1% delay 1ms reorder 5%
	arrives_by b "$3" $((1 << 20)) transfer_with_loss "$3"
	# In the default mode, flows leave a lane while it is stuck.
	[[ $1 == auto ]] && counter_above a conn_bypassed 0 && return
	expect $STRAYS -le $MAX_STRAYS
}

test_ud_under_loss_and_reordering()
{
	poor_network datagram datagram ud
}

test_rc_under_loss_and_reordering()
{
	poor_network connected datagram rc
}

test_lanes_under_loss_and_reordering()
{
	poor_network auto auto lane
}

run_tests "$@"
