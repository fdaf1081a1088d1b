#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Connections are made while memory reclaim writes over the link.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/tracing.sh
source "$SELFTESTS/lib/tracing.sh"

SWAP=$SELFTESTS/lib/swap.py
GFP_IO=0x40

# Host b serves the swap device, from the memory that both hosts share.
swap_over_the_link()
{
	modprobe nbd nbds_max=1 || skip "needs NBD"
	truncate -s 64M "$TMP/disk"
	chmod 600 "$TMP/disk"
	mkswap -q "$TMP/disk"
	spawn on b "$SWAP" serve "$TMP/disk"
	wait_for listening b tcp 10809
	spawn on a "$SWAP" attach "${IP4[b]}" $((64 << 20))
	wait_for swapon /dev/nbd0
	defer swapoff /dev/nbd0
}

churn_in_a_small_cgroup()
{
	local root=$TMP/cgroup

	mkdir "$root"
	mount -t cgroup2 none "$root"
	defer umount "$root"
	write "$root/cgroup.subtree_control" +memory
	mkdir "$root/ipor"
	defer rmdir "$root/ipor"
	# Unlike memory.max, this never kills.
	write "$root/ipor/memory.high" 12M
	spawn churn_in "$root/ipor"
}

churn_in()
{
	write "$1/cgroup.procs" 0
	exec "$SWAP" churn $((12 << 20)) >"$TMP/passes"
}

passes_above()
{
	(($(wc -l <"$TMP/passes") > $1))
}

swapped_out()
{
	sed -n 's/^pswpout //p' /proc/vmstat
}

swaps_beyond()
{
	(($(swapped_out) > $1))
}

reconnect()
{
	local opened

	opened=$(counter a conn_opened)
	set_mode a datagram
	wait_for not holds_qps a 'type RC'
	on a ethtool -G ib0 rx "$1"
	set_mode a auto
	open_lane a b
	counter_above a conn_opened "$opened"
	open_lane b a
}

test_reconnects_while_swapping()
{
	local ring

	start_subnet auto auto
	swap_over_the_link
	churn_in_a_small_cgroup
	for ring in 64 128 256; do
		wait_for swaps_beyond "$(swapped_out)"
		reconnect $ring
	done
	wait_for passes_above $(($(wc -l <"$TMP/passes") + 1))
}

# A deadlock needs the whole machine to be short of memory, which would stop the
# server too. So look for its cause: an allocation that may start I/O.
test_set_up_starts_no_io()
{
	start_subnet auto auto
	open_lane a b
	trace_workers kmem/mm_page_alloc "!(gfp_flags & $GFP_IO)" reconnect 64
	grep -q '=> ipor_' "$TMP/stacks"
	trace_workers kmem/mm_page_alloc "gfp_flags & $GFP_IO" reconnect 128
	not grep -B12 '=> ipor_' "$TMP/stacks"
}

run_tests "$@"
