#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lanes carry whole GSO packets, which must be sound once they leave the fabric.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

start_lane()
{
	start_hosts auto auto
	# TCP sizes its packets by its rate, down to two segments in a slow guest.
	on a sysctl -q net.ipv4.tcp_min_tso_segs=16
	open_only_lane a b
}

# transfer_by_lane TO ADDRESS SIZE: a checked transfer from a, over its lane to b.
# It sets MESSAGES to the number that this took.
transfer_by_lane()
{
	MESSAGES=$(counter b rx_lane_packets)
	transfer a "$@"
	MESSAGES=$(($(counter b rx_lane_packets) - MESSAGES))
	expect "$MESSAGES" -ge $(($3 / 65536))
	expect "$(snmp "$1" TcpInCsumErrors)" = 0
}

# transfer_by_gso TO ADDRESS: on average a message holds twice the MTU or more.
transfer_by_gso()
{
	local size=$((4 << 20))

	transfer_by_lane "$@" $size
	expect "$MESSAGES" -le $((size / 2 / $(link_attr a mtu)))
}

test_a_message_holds_many_segments()
{
	start_lane
	spawn on b tcpdump -nqp -i ib0 -c 1 -w "$TMP/large" -Z root greater 20000
	wait_for test -e "$TMP/large"
	transfer_by_gso b "${IP4[b]}"
	wait_for test -s "$TMP/large"
	expect "$(tcpdump -nr "$TMP/large" -Z root)" '=~' 'length [0-9]{5}'
}

# By UD each host would send twice as many datagrams. Its ACKs do go that way.
many_flows_take_lanes()
{
	local -A lane ud
	local host

	for host in a b; do
		lane[$host]=$(counter $host tx_lane_packets)
		ud[$host]=$(counter $host tx_ud_packets)
	done
	on a iperf3 -c "${IP4[b]}" -P 8 -n 8M --bidir || fail "iperf3 failed"
	for host in a b; do
		counter_above $host tx_lane_packets $((lane[$host] + 64)) &&
			not counter_above $host tx_ud_packets $((ud[$host] + 1024)) || return
	done
}

test_many_flows_both_ways()
{
	start_hosts auto auto
	on a sysctl -q net.ipv4.tcp_min_tso_segs=16
	on b sysctl -q net.ipv4.tcp_min_tso_segs=16
	spawn on b iperf3 -s
	wait_for listening b tcp 5201
	# The first run earns the lanes.
	wait_for many_flows_take_lanes
}

# The far end empties its lanes independently, so changing lanes would reorder.
test_a_flow_keeps_its_lane_across_cpus()
{
	local queue before=() sent=()

	add_ports a b
	ip link add ib0 netns ipor-a numtxqueues 2 parentdev "${DEVICE[a]}" \
		type ipor port "${PORT[a]}"
	link_up a
	start_link b
	queue_per_cpu a
	open_two_lanes a b
	spawn on b socat TCP-LISTEN:5000 PIPE
	wait_for listening b tcp 5000
	for queue in 0 1; do
		before+=("$(counter a tx_queue_${queue}_bytes)")
	done
	on a python3 -IS - "${IP4[b]}" <<-EOF
		import os, socket, sys
		end = socket.create_connection((sys.argv[1], 5000))
		for turn in range(40):
		    os.sched_setaffinity(0, {turn % 2})
		    end.sendall(bytes(20000))
		    end.recv(20000, socket.MSG_WAITALL)
	EOF
	for queue in 0 1; do
		sent+=($(($(counter a tx_queue_${queue}_bytes) - before[queue])))
	done
	((sent[0] > 800000 || sent[1] > 800000)) || fail "the queues sent ${sent[*]} bytes"
}

# Each flow is too short to earn a lane, and has one chance in four of the open one's queue.
test_a_later_flow_borrows_an_open_lane()
{
	local before

	add_ports a b
	ip link add ib0 netns ipor-a numtxqueues 4 parentdev "${DEVICE[a]}" \
		type ipor port "${PORT[a]}"
	link_up a
	start_link b
	open_lane a b
	for _ in {1..5}; do
		# A loan ends a second after its last packet.
		sleep 1.2
		before=$(counter a tx_lane_packets)
		transfer a b "${IP4[b]}" 200K
		counter_above a tx_lane_packets "$before" || fail 'a flow went by UD'
	done
	expect "$(counter a conn_requests)" = 1
}

test_short_requests_stay_off_an_open_lane()
{
	local before

	start_lane
	spawn on b socat TCP-LISTEN:5000 PIPE
	wait_for listening b tcp 5000
	before=$(counter a tx_lane_packets)
	on a python3 -IS - "${IP4[b]}" <<-EOF
		import socket, sys
		end = socket.create_connection((sys.argv[1], 5000))
		size = 2 * end.getsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG)
		for _ in range(50):
		    end.send(bytes(size))
		    end.recv(size, socket.MSG_WAITALL)
	EOF
	# The flow that opened the lane may still be closing.
	expect "$(counter a tx_lane_packets)" -lt $((before + 25))
}

test_bulk_does_not_wait_for_its_lane()
{
	needs_rxe
	start_hosts auto auto
	drop_cm_messages b
	flood_tcp a b
	wait_for counter_above a conn_requests 0
	# These arrive long before the lane's request times out.
	keeps_counting b rx_ud_packets
	expect "$(counter a conn_failed)" = 0
	stop $!
	transfer a b "${IP4[b]}" 256K
	expect "$(counter a tx_lane_packets)" = 0
}

test_flow_survives_losing_its_lane()
{
	local before

	start_lane
	start_stream a b "${IP4[b]}"
	keeps_counting b rx_lane_packets
	set_mode b datagram
	before=$(counter b rx_ud_packets)
	wait_for counter_above b rx_ud_packets $((before + 200))
	finish_stream
}

test_forwards_to_ethernet()
{
	local before

	start_lane
	add_ethernet_host 1500
	# A veth may drop what is sent while it comes up.
	before=$(ethernet_drops)
	transfer_by_gso c 203.0.113.3
	transfer_by_gso c 2001:db8:1::3
	transfer c a "${IP4[a]}" 1M
	expect "$(ethernet_drops)" = "$before"
}

ethernet_drops()
{
	on b cat /sys/class/net/eth0/statistics/tx_dropped
	on c cat /sys/class/net/eth0/statistics/rx_dropped
}

# tunnel ID PORT VXLAN-OPTION: from a to c, so b forwards what it cannot look into.
tunnel()
{
	local host
	local -A remote=([a]=203.0.113.3 [c]=${IP4[a]})

	for host in a c; do
		ip_batch $host <<-EOF
			link add vx$1 type vxlan id $1 remote ${remote[$host]} dstport $2 $3
			address add 10.$1.0.${NUMBER[$host]}/24 dev vx$1
			link set vx$1 up
		EOF
	done
	wait_for pings a "10.$1.0.3"
	transfer_by_lane c "10.$1.0.3" $((1 << 20))
	expect "$(snmp c UdpInCsumErrors)" = 0
}

test_tunnels()
{
	start_lane
	add_ethernet_host 9000
	tunnel 1 4789 udpcsum
	tunnel 2 4790 noudpcsum
}

# udp_gso TO ADDRESS: one send of 10,500 bytes arrives as datagrams of 1,000.
udp_gso()
{
	local udp_segment=17:103 receiver before

	before=$(counter b rx_lane_packets)
	random_file sent 10500
	spawn on "$1" socat -u -d -d -d -lf "$TMP/log" UDP6-RECV:6000 "CREATE:$TMP/received"
	receiver=$!
	wait_for listening "$1" udp 6000
	on a socat -u -b 10500 "OPEN:$TMP/sent" "UDP-SENDTO:$2:6000,setsockopt-int=$udp_segment:1000"
	wait_for cmp "$TMP/sent" "$TMP/received"
	stop $receiver
	expect "$(grep -oP 'transferred \K\d+' "$TMP/log" | uniq -c | xargs)" = '10 1000 1 500'
	rm "$TMP"/{log,received}
	! lanes_carry_udp_gso || expect "$(counter b rx_lane_packets)" = $((before + 1))
}

test_udp_gso()
{
	start_lane
	# Datagrams take a lane only in this mode.
	set_mode a connected
	add_ethernet_host 1500
	udp_gso b "${IP4[b]}"
	udp_gso c 203.0.113.3
	udp_gso c '[2001:db8:1::3]'
}

test_datagram_mode_refuses_lanes()
{
	start_hosts auto datagram
	send_bulk_until a b counter_above a conn_rejected_by_peer 0
	counter_above b conn_refused 0
	transfer a b "${IP4[b]}" 1M
	expect "$(counter a tx_lane_packets)" = 0
	expect "$(counter b rx_lane_packets)" = 0
}

# A link at its cap serves the next peer by UD, and soon gives it an idle lane.
test_capped_and_reaped_when_idle()
{
	local host sender

	add_ports a b c
	for host in a b c; do
		ip link add ib0 netns "ipor-$host" numtxqueues 1 numrxqueues 1 \
			parentdev "${DEVICE[$host]}" type ipor port "${PORT[$host]}"
		link_up $host
		wait_for has_carrier $host
	done
	override /sys/module/ipor/parameters/max_connections 1

	flood_tcp a b
	sender=$!
	wait_for counter_above a tx_lane_packets 0
	send_bulk_until a c counter_above a conn_over_limit 0
	send_bulk_until a c lacks_lane a busy
	counter_above c rx_ud_packets 200
	expect "$(counter c rx_lane_packets)" = 0

	stop $sender
	open_lane a c
	wait_for counter_above a conn_closed_idle 0
}

shows_peer()
{
	on "$1" ipor show ib0 | grep -E "$2"
}

# As at boot, the peer's port answers before its link exists.
test_peer_that_had_no_link_for_a_moment_gets_a_lane_again()
{
	local address

	needs_rxe
	start_hosts auto auto
	address=$(link_attr b address)
	ip_on a neighbour replace "${IP4[b]}" dev ib0 lladdr "$address"
	# No bulk can flow to a host that has no link.
	connect_at_once
	wait_for sends_by a lane "${IP4[b]}"
	spawn on a ping -qi 0.1 "${IP4[b]}"

	rdma link del rxe_b
	add_rxe_device b
	wait_for shows_peer a lanes-unknown
	add_link b
	expect "$(link_attr b address)" = "$address"
	# With no address it sends nothing, and so does not call first.
	ip_on b link set ib0 addrgenmode none
	ip_on b link set ib0 up
	wait_for counter_above b rx_lane_packets 0
}

run_tests "$@"
