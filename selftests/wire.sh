#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bad frames and requests are dropped and counted, and the link carries on.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

export IPOR_FUZZ_SEED=${IPOR_FUZZ_SEED:-1} IPOR_FUZZ_COUNT=${IPOR_FUZZ_COUNT:-300}

# Host c has no RDMA device, only a veth on the switch and lib/bad_peer.py.
add_bad_peer()
{
	add_host c
	ip link add roce-c-sw mtu 9000 master roce-sw type veth peer eth0 netns ipor-c mtu 9000
	defer ip link del roce-c-sw
	ip link set roce-c-sw arp off addrgenmode none
	ip link set roce-c-sw up
	ip_on c address add fe80::bad/64 dev eth0 nodad
	ip_on c link set eth0 up
}

# endure CASE COUNTER COUNT: bad_peer.py's case adds that much to the counter.
endure()
{
	needs_rxe
	[[ ${HOSTS[*]} ]] || start_hosts auto connected
	add_bad_peer
	spawn on a socat -u UDP4-RECV:6000 "CREATE:$TMP/heard"
	wait_for listening a udp 6000
	on c timeout $((IPOR_TEST_DEADLINE + IPOR_FUZZ_COUNT / 2)) "$SELFTESTS/lib/bad_peer.py" \
		eth0 fe80::bad "$(link_attr a address)" "$1"
	wait_for prints "$1" cat "$TMP/heard"
	if (($# > 1)); then
		wait_for prints "$3" counter a "$2"
	fi
	# Any host of a partition can claim another's address.
	ip_on a neighbour flush all
	open_by_ping b a lane
}

test_short_datagrams()
{
	endure ud_short rx_drop_short 5
}

test_oversize_datagram()
{
	needs_rxe
	start_hosts auto connected
	# The underlay still lets through more than the link's 2044 bytes.
	ip link set roce-a mtu 4000
	ip link set roce-b mtu 4000
	wait_for prints 2044 link_attr a mtu
	wait_for has_carrier b
	wait_for has_carrier a
	endure ud_oversize rx_drop_oversize 1
}

test_short_rc_messages()
{
	endure rc_short rx_drop_short 5
}

test_oversize_rc_message()
{
	endure rc_oversize 'rx_drop_oversize|rx_drop_error' 1
}

test_malformed_requests()
{
	endure bad_requests conn_malformed 4
}

test_requests_for_other_lane_versions()
{
	endure other_versions conn_refused 2
}

test_a_peer_of_another_lane_version_is_called_once()
{
	local gid=fe:80:00:00:00:00:00:00:00:00:00:00:00:00:0b:ad

	needs_rxe
	add_ports a
	start_link a
	one_queue a
	# The made-up peer speaks no TCP.
	connect_at_once
	add_bad_peer
	spawn on c "$SELFTESTS/lib/bad_peer.py" eth0 fe80::bad "$(link_attr a address)" older_listener
	wait_for listening c udp 4791
	ip_on a neighbour add "${IP4[c]}" dev ib0 lladdr "80:00:42:42:$gid"
	spawn on a ping -nq -i 0.1 "${IP4[c]}"
	wait_for eval 'on a ipor show ib0 | grep lanes-version'
	lacks_lane a peer-version

	wait_for counter_above a tx_ud_packets $(($(counter a tx_ud_packets) + 20))
	expect "$(counter a conn_requests)" = 1
}

test_request_and_datagram_to_another_gid_of_the_port()
{
	needs_rxe
	start_hosts auto connected
	ip address add fe80::99/64 dev roce-a nodad
	wait_for grep -q 'fe80:.*:0099' -r /sys/class/infiniband/rxe_a/ports/1/gids/{1,2}
	endure other_gid conn_refused 1
	expect "$(counter a rx_drop_foreign)" = 1
}

test_short_lane_messages()
{
	# The empty one is a probe.
	endure lane_short rx_drop_short 16
}

test_bad_lane_headers()
{
	endure lane_headers rx_drop_bad_header 13
}

test_bad_tunnel_headers()
{
	endure lane_tunnels rx_drop_bad_header 6
}

test_random_lane_headers()
{
	# A message with a bad header counts as received too, and a short one does not.
	endure lane_random 'rx_lane_packets|rx_drop_short' $((IPOR_FUZZ_COUNT + 1))
	counter_above a rx_drop_bad_header 0
	expect "$(counter a 'rx_drop_(short|bad_header)')" -lt "$IPOR_FUZZ_COUNT"
}

test_random_frames()
{
	endure frames_random
	expect "$(counter a 'rx_(ud|rc)_packets|rx_drop_short')" -gt $((2 * IPOR_FUZZ_COUNT))
	counter_above a rx_drop_short 0
}

test_random_requests()
{
	endure requests_random
	expect "$(counter a 'conn_(accepted|malformed|refused)')" -ge "$IPOR_FUZZ_COUNT"
}

test_flood_of_requests()
{
	local failures

	needs_rxe
	# A lane that the stream did not use could time out, and spoil the count.
	start_hosts auto connected
	one_queue a
	one_queue b
	open_by_ping b a lane
	override /sys/module/ipor/parameters/max_connections 8
	start_stream b a "${IP4[a]}"
	failures=$(counter b 'conn_failed|conn_stalled')
	endure requests_flood
	finish_stream
	counter_above a conn_over_limit 100
	# Past the limit, a request got in only by replacing an idle connection.
	expect $(($(counter a conn_accepted) - $(counter a 'conn_closed_idle|conn_displaced'))) = 8
	expect "$(counter b 'conn_failed|conn_stalled')" = "$failures"
}

# A run that accepts nearly all or nearly none has not explored much.
test_random_netlink_attributes()
{
	local accepted

	needs_rxe
	start_hosts auto connected
	accepted=$("$SELFTESTS/lib/bad_netlink.py" "${DEVICE[a]}" roce-a)
	expect "$accepted" -gt $((IPOR_FUZZ_COUNT / 20))
	expect "$accepted" -lt $((IPOR_FUZZ_COUNT * 9 / 10))
	open_by_ping b a lane
}

run_tests "$@"
