#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# softib's verbs, through the cases in lab/softib/test.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

# passes CASE [VIOLATIONS]: the case breaks exactly that many rules.
passes()
{
	local before after

	before=$(violations)
	write "$SOFTIB/warn" $((${2:-0} == 0))
	modprobe softib_test "name=$1"
	rmmod softib_test
	after=$(violations)
	expect "$1 $((after - before))" = "$1 ${2:-0}"
}

violations()
{
	echo $(($(<"$SOFTIB/softib0/violations") + $(<"$SOFTIB/softib1/violations")))
}

test_datagrams()
{
	add_fabric static=1 pkeys=0xffff,0x0001
	passes ud_delivery
	passes ud_keys
	expect "$(port_counter a tx_oversize)" -eq 1
	expect "$(port_counter b rx_bad_pkey) $(port_counter b rx_bad_qkey)" = '1 1'
}

test_connections()
{
	add_fabric static=1
	passes rc_scatter
	passes rc_too_long
	passes rdma
	passes flush
	passes srq_events
}

test_retries()
{
	add_fabric static=1
	passes rnr
	passes ack_timeout
	expect "$(port_counter a rc_timeout)" -eq 9
}

test_interrupts()
{
	add_fabric static=1 vectors=3
	passes interrupts
	passes moderation
}

test_violations()
{
	add_fabric static=1
	passes send_slots 2
	passes recv_slots 1
	passes cq_overrun 1
	passes transitions 4
	passes early_ah_destroy 1
	passes inline_data 1
}

test_limits()
{
	add_fabric static=1
	passes limits
}

test_lean_limits()
{
	add_fabric static=1 lean=1
	passes lean_limits
}

run_tests "$@"
