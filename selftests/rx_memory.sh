#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The memory of received packets that nobody has read yet. The guest counts instructions
# for time, so an idle minute takes none.
# lab-options: --icount

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/offloads.sh
source "$SELFTESTS/lib/offloads.sh"

POOL_TRACE=/sys/kernel/tracing/instances/ipor-pools

# leave_unread HOST udp|tcp SIZE... [then COMMAND...]: sent by a, as in lib/unread.py
leave_unread()
{
	"$SELFTESTS/lib/unread.py" "$IPOR_TEST_DEADLINE" a "$1" "${IP4[$1]}" "${@:2}"
}

start_lane()
{
	start_subnet auto auto
	one_queue a
	send_large_packets a
}

test_datagrams_are_charged_much_as_by_stock()
{
	local sizes=({4200..65000..2000}) size ours stocks

	start_subnet connected connected stock-connected
	ip_on c link set ib0 mtu 65520
	one_queue a
	wait_for pings_at_mtu a "${IP4[b]}" 65520
	wait_for pings_at_mtu a "${IP4[c]}" 65520
	leave_unread b udp "${sizes[@]}" >"$TMP/ours"
	leave_unread c udp "${sizes[@]}" >"$TMP/stocks"
	while read -r size ours _ stocks; do
		echo "$size bytes are charged as $ours, and by stock as $stocks"
		expect $((ours * 3 / 4)) -le "$stocks"
	done < <(paste "$TMP/ours" "$TMP/stocks")
}

# The pages are emptiest where they have 64 KiB.
test_tcp_fills_a_third_of_what_it_is_charged()
{
	local sizes=({8400..60000..2000}) before size charge

	start_lane
	open_lane a b
	before=$(counter b rx_lane_packets)
	leave_unread b tcp "${sizes[@]}" >"$TMP/charges"
	counter_above b rx_lane_packets $((before + ${#sizes[@]} - 1))
	while read -r size charge; do
		echo "$size bytes are charged as $charge"
		expect $((charge / 3)) -le "$size"
	done <"$TMP/charges"
}

# The kernel complains a minute after a pool has ended. Before Linux 6.8 it does so
# for every driver.
test_unread_data_outlives_its_ring_quietly()
{
	start_lane
	open_lane a b
	leave_unread b tcp $MIB 'then' sh -c 'ip -n ipor-b link set ib0 down && sleep 65'
	[[ $(uname -r) == 6.[1-7].* ]] || expect "$(kernel_log | sed -n '/stalled pool/p')" = ''
}

# The most pages that any one pool has taken and not given back
largest_pool()
{
	awk '
		match($0, /page_pool=[^ ]*/) {
			pages[substr($0, RSTART, RLENGTH)] += /state_hold/ ? 1 : -1
		}
		END {
			for (pool in pages)
				if (pages[pool] > most)
					most = pages[pool]
			print most + 0
		}
	' $POOL_TRACE/trace
}

test_spare_buffers_are_bounded()
{
	local event

	start_lane
	receive_big_tcp b
	send_big_tcp a
	mkdir $POOL_TRACE
	defer rmdir $POOL_TRACE
	for event in hold release; do
		write $POOL_TRACE/events/page_pool/page_pool_state_$event/enable 1
	done
	open_lane a b
	leave_unread b tcp $((24 * MIB))
	# These are the ring's 8 MiB and the 10 MiB of spares that the manual allows.
	expect $(($(largest_pool) * 32 * KIB)) -ge $((8 * MIB))
	expect $(($(largest_pool) * 32 * KIB)) -le $((18 * MIB))
}

run_tests "$@"
