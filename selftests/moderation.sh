#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Adaptive interrupt moderation. The driver delays interrupts only while they come close
# together, so the guest counts instructions for time.
# lab-options: --icount

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/tracing.sh
source "$SELFTESTS/lib/tracing.sh"

# The driver takes datagrams of this size for bulk, also with pings among them. The debug
# kernel would send much larger ones too slowly to have them moderated.
BULK=17000

# send_load SIZE BURSTS [requests]: bursts of 8 datagrams to b, each followed by
# a ping if asked. One process sends both, so a busy machine cannot part them.
send_load()
{
	on a python3 -IS - "${IP4[b]}" "$@" <<-EOF
		import socket, sys
		address, size, bursts, *requests = sys.argv[1:]
		udp = socket.socket(type=socket.SOCK_DGRAM)
		icmp = socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_ICMP)
		datagram = bytes(int(size))
		for _ in range(int(bursts)):
		    for _ in range(8):
		        udp.sendto(datagram, (address, 9))
		    if requests:
		        icmp.sendto(bytes.fromhex('0800f7ff00000000'), (address, 0))
	EOF
}

# delays_interrupts LOAD...: meanwhile softib holds one back.
delays_interrupts()
{
	write "$TRACING/trace" ''
	send_load "$@" && grep -q cq_moderation_over "$TRACING/trace"
}

test_bulk_is_not_moderated_beside_requests()
{
	local before

	start_subnet connected connected
	one_queue a
	one_queue b
	open_lane a b
	open_lane b a
	override "$TRACING/events/timer/hrtimer_start/enable" 1
	wait_for delays_interrupts 64 250
	wait_for delays_interrupts $BULK 125

	# The first requests end the moderation, and it must not come back.
	send_load $BULK 60 requests
	before=$(counter b rx_lane_packets)
	not delays_interrupts $BULK 375 requests
	counter_above b rx_lane_packets $((before + 3000))
}

run_tests "$@"
