#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Memory allocations fail. Needs a kernel with fault injection.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/faults.sh
source "$SELFTESTS/lib/faults.sh"
# shellcheck source=selftests/lib/offloads.sh
source "$SELFTESTS/lib/offloads.sh"

# inject failslab|fail_page_alloc FUNCTION|ipor: fail what is allocated below it.
inject()
{
	local dir=$FAULTS/$1

	aim_faults "$1" "$2"
	override "$dir/interval" 1
	override "$dir/times" 1000000
	override "$dir/probability" 100
}

# failures_injected failslab|fail_page_alloc
failures_injected()
{
	(($(<"$FAULTS/$1/times") < 1000000))
}

relent()
{
	write "$FAULTS/$1/probability" 0
}

test_needs_no_higher_order_pages()
{
	needs_fault_injection
	start_hosts connected auto datagram
	one_queue a
	open_by_ping a b lane
	open_by_ping a c rc
	override $FAULTS/fail_page_alloc/min-order 1
	inject fail_page_alloc ipor
	transfer a b "${IP4[b]}" 1M
	transfer a c "${IP4[c]}" 1M
	transfer c a "${IP4[a]}" 1M
	expect "$(counter b rx_drop_no_memory)" = 0
}

test_single_pages_stand_in_for_large_ones()
{
	needs_fault_injection
	start_hosts connected connected
	one_queue a
	one_queue b
	open_by_ping a b lane
	open_by_ping b a lane
	override $FAULTS/fail_page_alloc/min-order 1
	inject fail_page_alloc __page_pool_alloc_pages_slow
	echoes_every_size a b "${IP4[b]}"
	failures_injected fail_page_alloc

	# Rings that are made now get none to begin with.
	write $FAULTS/fail_page_alloc/times 1000000
	ip_on b link set ib0 down
	link_up b
	open_by_ping a b lane
	failures_injected fail_page_alloc
	echoes_every_size a b "${IP4[b]}"
}

# Host b reads some, and segments the others for its Ethernet.
test_big_messages_need_no_large_pages()
{
	needs_fault_injection
	start_hosts auto auto
	send_large_packets a
	add_ethernet_host 1500 initcwnd 400
	receive_big_tcp b
	send_big_tcp a
	open_only_lane a b
	override $FAULTS/fail_page_alloc/min-order 1
	inject fail_page_alloc __page_pool_alloc_pages_slow
	without_errors as_big_tcp crosses_lane a b $MIB $((64 * KIB + 1)) < <(
		flows_to b
		flows_to c "${ETHERNET[@]}"
	)
	counter_above b rx_no_large_page 0
}

test_receive_recovers_from_having_no_pages()
{
	local floods=() host

	needs_fault_injection
	start_hosts connected auto datagram
	one_queue a
	open_by_ping a b lane
	open_by_ping a c rc
	# Unread datagrams keep their pages, so the pools run out of spare ones.
	override /proc/sys/net/core/rmem_default 4000000
	for host in b c; do
		spawn on $host socat -u UDP4-RECV:9 'EXEC:sleep infinity'
	done
	override $FAULTS/fail_page_alloc/min-order 0
	inject fail_page_alloc __page_pool_alloc_pages_slow
	flood a "${IP4[b]}" 4000
	floods+=($!)
	flood a "${IP4[c]}" 4000
	floods+=($!)
	wait_for failures_injected fail_page_alloc
	stop "${floods[0]}"
	stop "${floods[1]}"
	relent fail_page_alloc
	transfer a b "${IP4[b]}" 1M
	transfer a c "${IP4[c]}" 1M
}

test_failed_resize_keeps_the_old_rings()
{
	local rings changes

	needs_fault_injection
	start_hosts datagram datagram
	rings=$(on a ethtool -g ib0)
	changes=$(link_attr a carrier_changes)
	override $FAULTS/fail_page_alloc/min-order 0
	inject fail_page_alloc ipor_rq_resize
	refuses 'old ones stay' on a ethtool -G ib0 tx 512 rx 2048
	expect "$(on a ethtool -g ib0)" = "$rings"
	transfer b a "${IP4[a]}" 256K
	transfer a b "${IP4[b]}" 256K
	expect "$(link_attr a carrier_changes)" = "$changes"
}

test_vetoed_mtu_is_taken_back()
{
	local veto=$FAULTS/notifier-error-inject/netdev/actions/NETDEV_CHANGEMTU/error

	modprobe netdev-notifier-error-inject || skip "needs fault injection"
	defer unload netdev_notifier_error_inject
	start_hosts datagram connected
	write "$veto" -22
	set_mode a connected
	expect "$(link_attr a mtu)" = 4092
	wait_for pings_at_mtu a "${IP4[b]}" 4092

	write "$veto" 0
	set_mode a datagram
	set_mode a connected
	expect "$(link_attr a mtu)" = 65520
}

# set_up_fails_in FUNCTION
set_up_fails_in()
{
	needs_fault_injection
	# With each allocation's stack searched, rxe would be too slow for bulk.
	start_subnet auto auto
	inject failslab "$1"
	send_bulk_until a b failures_injected failslab
	transfer a b "${IP4[b]}" 256K
	expect "$(counter a tx_lane_packets)" = 0
	relent failslab
	open_lane a b
}

test_ud_stands_in_while_qps_cannot_be_had()
{
	set_up_fails_in ib_create_qp_kernel
}

test_ud_stands_in_while_receive_rings_cannot_be_had()
{
	set_up_fails_in ipor_rq_build
}

test_ud_stands_in_while_cm_ids_cannot_be_had()
{
	set_up_fails_in cm_alloc_id_priv
}

run_tests "$@"
