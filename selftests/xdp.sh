#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Native XDP. Host b runs xdp.bpf.c, which does what a packet's UDP port says.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

DROP=7001 ABORT=7002 TX=7003 REDIRECT=7004 TO_ETHERNET=7005 TRUNCATE=7006
# With its headroom such a frame does not fit even 64 KiB.
PAST_ANY_PAGE=65400

# attach linear|frags
attach()
{
	ip_on b -force link set ib0 xdpdrv object "$SELFTESTS/xdp.bpf.o" program "$1"
}

# ask PORT [SIZE]: send b a datagram that starts with a's link address.
ask()
{
	printf %b "\\x$(link_attr a address | sed 's/:/\\x/g')" >"$TMP/asked"
	head -c "${2:-100}" /dev/urandom >>"$TMP/asked"
	on a socat -b 65536 -t 0.3 - "UDP-DATAGRAM:${IP4[b]}:$1" <"$TMP/asked" >"$TMP/answer"
}

bounces()
{
	ask "$@" && cmp "$TMP/asked" "$TMP/answer"
}

# counts COUNTER PORT [SIZE]
counts()
{
	ask "${@:2}" && counter_above b "$1" 0
}

test_verdicts()
{
	start_subnet auto auto
	attach linear
	wait_for counts rx_drop_xdp $DROP
	wait_for counts rx_drop_xdp_error $ABORT
	wait_for bounces $TX
	wait_for bounces $REDIRECT 1900
	counter_above b rx_xdp_tx 0
	counter_above b rx_xdp_redirect 0
	expect "$(on b nstat -asz UdpNoPorts)" =~ 'UdpNoPorts +0 '

	talk_afresh a b
	hears_group a b 239.1.2.3
	exchange a b 256K
	counter_above b rx_xdp_pass 100
}

test_redirect_to_ethernet()
{
	start_subnet datagram datagram
	add_host c
	ip_on b link add eth0 index 1000 up type veth peer name eth0 netns ipor-c
	ip_on c link set eth0 up
	on c ethtool -K eth0 gro on
	spawn on c tcpdump -lni eth0 udp >"$TMP/seen"
	attach linear
	wait_for eval "ask $TO_ETHERNET; grep -q '${IP4[b]}.$TO_ETHERNET' $TMP/seen"
}

test_a_frame_cut_short_is_dropped()
{
	start_subnet datagram datagram
	attach linear
	wait_for counts rx_drop_xdp_error $TRUNCATE
}

# lane_order.sh has the minute after which a asks again by itself.
test_lanes_give_way_and_return()
{
	start_subnet auto auto
	open_only_lane a b
	start_stream a b "${IP4[b]}"
	keeps_counting a tx_lane_packets
	attach linear
	send_bulk_until a b counter_above a conn_rejected_by_peer 0
	attach frags
	finish_stream
	takes_no_lane a b
	open_lane b a

	ip_on b link set ib0 xdpdrv off
	# A new lane from b tells a that it may try again.
	set_mode b datagram
	wait_for not holds_qps b 'type RC'
	set_mode b auto
	open_lane b a
	IPOR_TEST_DEADLINE=$((IPOR_TEST_DEADLINE / 3)) open_lane a b
}

test_large_frames()
{
	local program

	start_subnet stock-connected connected
	for program in frags linear; do
		attach $program
		expect "$(link_attr b mtu)" = 65520
		wait_for bounces $TX $PAST_ANY_PAGE
		ask $DROP $PAST_ANY_PAGE
		wait_for pings_at_mtu a "${IP4[b]}" 65520
		exchange a b
		[[ $program == linear ]] || expect "$(counter b rx_xdp_generic)" -eq 0
	done
	counter_above b rx_xdp_generic 2
	expect "$(snmp b UdpNoPorts)" -eq 0
}

test_unplug_while_bouncing()
{
	start_subnet dma=1 datagram datagram
	attach linear
	wait_for bounces $TX
	spawn eval "while :; do on a socat -u -b 120 - UDP-SENDTO:${IP4[b]}:$TX <$TMP/asked; done"
	wait_for counter_above b rx_xdp_tx 20
	set_plugged b 0
	not ip_on b link show ib0
}

run_tests "$@"
