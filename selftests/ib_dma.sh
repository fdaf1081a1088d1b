#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Data crosses bounce buffers, so a missing map, sync or unmap corrupts it.
# kernel-args: swiotlb=65536,force

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

SWIOTLB_USED=/sys/kernel/debug/swiotlb/io_tlb_used

start_bounced()
{
	[[ $(</proc/cmdline) == *swiotlb=*force* ]] || skip "needs swiotlb=force"
	start_subnet dma=1 "$@"
	expect "$(<$SWIOTLB_USED)" -gt 1000
}

# Every bounce buffer comes back when the HCAs go.
finish_bounced()
{
	local node

	[[ $(on c ethtool -i ib0) != *ib_ipoib* ]] || stop_stock c
	for node in a b c sm; do
		set_plugged $node 0
	done
	wait_for prints 0 cat $SWIOTLB_USED
}

test_every_transport()
{
	local host

	start_bounced connected auto datagram
	open_lane a b
	open_by_ping a c rc
	# Enough to use every receive buffer more than once.
	exchange a b 8M
	exchange a c 8M
	exchange b c 2M
	for host in a b c; do
		no_checksum_errors $host
	done
	finish_bounced
}

test_every_size()
{
	start_bounced connected connected stock-connected
	open_lane a b
	echoes_every_size a b "${IP4[b]}"
	echoes_every_size a c "${IP4[c]}"
	finish_bounced
}

test_offload_beside_stock()
{
	start_bounced offload=1 datagram connected stock-connected
	exchange a c 2M
	exchange b c 2M
	no_checksum_errors a
	no_checksum_errors c
	finish_bounced
}

run_tests "$@"
