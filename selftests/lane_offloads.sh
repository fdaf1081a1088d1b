#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# TCP in tunnels and BIG TCP cross a lane whole, and are cut up for other peers.
#
#	a --(the links)-- b ==(a veth without offloads)== c

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/offloads.sh
source "$SELFTESTS/lib/offloads.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

# Translating these to ETHERNET's changes a checksum.
TRANSLATED=(198.51.100.7 2001:db8:2::7)

TUNNEL_BYTES=$((192 * KIB))
# Eight times the MTU
WHOLE=$((16 * KIB))

# start KIND...: host a, and peers of those kinds
start()
{
	start_subnet auto "$@"
	one_queue a
	send_large_packets a
}

# tunnels_cross_whole HOST [IPV4-FORMAT IPV6-FORMAT], as for tunnel_flows
tunnels_cross_whole()
{
	tunnel_flows "$@" >"$TMP/flows"
	without_errors crosses_lane a b $TUNNEL_BYTES $WHOLE <"$TMP/flows"
}

# Host c gets an address for each tunnel, which a reaches by that one.
route_through_tunnels()
{
	local id

	for ((id = 1; id <= ${#TUNNELS[@]}; id++)); do
		printf '%s\n' "route add 172.17.$id.3 via 172.16.$id.2 $TUNNEL_ROUTE" \
			"route add fd01:$id::3 via fd00:$id::2 $TUNNEL_ROUTE"
	done | ip_batch a
	ip_batch b <<-EOF
		route add 172.17.0.0/16 via ${ETHERNET[0]}
		route add fd01::/16 via ${ETHERNET[1]}
	EOF
	ip_batch c <<-EOF
		link set lo up
		route add local 172.17.0.0/16 dev lo
		route add local fd01::/16 dev lo
	EOF
}

test_tunnels_cross_whole_to_their_end_and_beyond()
{
	start auto
	add_ethernet_host 1500 initcwnd 400
	add_tunnels a b
	# Traffic in a tunnel must be enough to earn the lane.
	open_lane a b 172.16.1.2
	tunnels_cross_whole b

	echo 'Unwrapped and forwarded'
	route_through_tunnels
	tunnels_cross_whole c 172.17.%d.3 fd01:%d::3
}

# Tunnels choose their own source ports, so c's packets need a rule too.
translate()
{
	unpack nftables
	on b nft -f - <<-EOF
		table inet outer {
			chain in {
				type nat hook prerouting priority dstnat
				ip daddr ${TRANSLATED[0]} dnat ip to ${ETHERNET[0]}
				ip6 daddr ${TRANSLATED[1]} dnat ip6 to ${ETHERNET[1]}
			}
			chain out {
				type nat hook postrouting priority srcnat
				oifname ib0 ip saddr ${ETHERNET[0]} snat ip to ${TRANSLATED[0]}
				oifname ib0 ip6 saddr ${ETHERNET[1]} snat ip6 to ${TRANSLATED[1]}
			}
		}
	EOF
}

test_tunnels_cross_whole_to_a_router()
{
	start auto
	add_ethernet_host 1500 initcwnd 400
	open_lane a b
	prepare_tunnels a c
	add_tunnel_ends a "${IP4[a]}" "${IP6[a]}" "${ETHERNET[@]}" c
	add_tunnel_ends c "${ETHERNET[@]}" "${IP4[a]}" "${IP6[a]}" a
	tunnels_cross_whole c

	echo 'With DNAT of the outer header'
	ip_on a link del group 1
	translate
	add_tunnel_ends a "${IP4[a]}" "${IP6[a]}" "${TRANSLATED[@]}" c
	tunnels_cross_whole c
}

test_tunnels_are_cut_up_for_datagram_mode()
{
	start datagram
	add_tunnels a b
	without_errors crosses_by_ud a b $((64 * KIB)) < <(tunnel_flows b)
}

test_big_tcp_crosses_whole()
{
	start auto
	add_ethernet_host 1500 initcwnd 400
	receive_big_tcp b
	send_big_tcp a
	open_lane a b
	without_errors as_big_tcp crosses_lane a b $((2 * MIB)) $((64 * KIB + 1)) < <(
		flows_to b
		flows_to c "${ETHERNET[@]}"
	)
}

big_tcp_reaches_b_whole()
{
	crosses_lane a b $((2 * MIB)) $((64 * KIB + 1)) <<<"ipv6 b ${IP6[b]}"
}

test_big_tcp_is_whole_once_the_receiver_allows()
{
	start auto
	send_big_tcp a
	# What a host may send says nothing of what it may receive.
	ip_on b link set ib0 gso_max_size $BIG_TCP_SIZE
	open_lane a b
	without_errors as_big_tcp crosses_lane a b $MIB $WHOLE $((64 * KIB)) < <(flows_to b)

	receive_big_tcp b
	# The lane stays busy, and a caller that was refused would wait for a minute.
	IPOR_TEST_DEADLINE=$((IPOR_TEST_DEADLINE / 3)) wait_for big_tcp_reaches_b_whole
}

# On a ConnectX, stock runs on the vendor's datapath.
test_big_tcp_is_cut_up_for_datagram_mode_and_stock()
{
	local before

	start datagram stock-datagram
	receive_big_tcp b
	send_big_tcp a
	without_errors as_big_tcp crosses_by_ud a b $MIB < <(flows_to b)

	[[ -z ${LAB_CONNECTX-} ]] || expect "$(on c ethtool -i ib0)" '=~' 'driver: mlx5_core'
	before=$(counter a 'tx_(lane|rc)_packets')
	# Stock has none of the counters that send_flows reads.
	without_errors as_big_tcp send_flows a a $MIB < <(flows_to c)
	expect "$(counter a 'tx_(lane|rc)_packets')" = "$before"
}

run_tests "$@"
