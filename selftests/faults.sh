#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Memory allocations fail. Needs a kernel with fault injection.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

FAULTS=/sys/kernel/debug

needs_fault_injection()
{
	[[ -d $FAULTS/failslab && -d $FAULTS/fail_page_alloc ]] || skip "needs fault injection"
}

# inject failslab|fail_page_alloc: for every allocation made on ipor.ko's behalf
inject()
{
	local dir=$FAULTS/$1 start size

	# The text comes first among a module's sections, and is smaller than the whole.
	start=$(</sys/module/ipor/sections/.text)
	size=$(</sys/module/ipor/coresize)
	override "$dir/require-start" "$start"
	override "$dir/require-end" "$(printf '%#x' $((start + size)))"
	override "$dir/verbose" 0
	override "$dir/ignore-gfp-wait" N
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
	wait_for sends_by a lane "${IP4[b]}"
	wait_for sends_by a rc "${IP4[c]}"
	override $FAULTS/fail_page_alloc/min-order 1
	inject fail_page_alloc
	transfer a b "${IP4[b]}" 1M
	transfer a c "${IP4[c]}" 1M
	transfer c a "${IP4[a]}" 1M
}

test_receive_recovers_from_having_no_pages()
{
	local floods=()

	needs_fault_injection
	start_hosts connected auto datagram
	wait_for sends_by a lane "${IP4[b]}"
	wait_for sends_by a rc "${IP4[c]}"
	override $FAULTS/fail_page_alloc/min-order 0
	inject fail_page_alloc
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

run_tests "$@"
