#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A link's work items must not wait for a file system, which may be writing over that
# link. Needs lockdep, which takes "fs_reclaim" for each allocation that could.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/sa.sh
source "$SELFTESTS/lib/sa.sh"
# shellcheck source=selftests/lib/tracing.sh
source "$SELFTESTS/lib/tracing.sh"

# Host a joins its groups, finds a path and connects again, in both directions.
# Tracing each lock leaves a guest too slow for bulk, so both are in connected mode.
restart_link()
{
	ip_on a link set ib0 down
	ip_on a link set ib0 up
	open_by_ping a b lane
	open_by_ping b a lane
}

restart_enters_no_file_system()
{
	[[ -e /proc/lockdep ]] || skip "needs lockdep"
	trace_workers lock/lock_acquire 'name == "fs_reclaim"' restart_link
	# ib_cm's own allocations show that the trace works.
	grep -q '=> cm_' "$TMP/stacks"
	not grep -B12 '=> ipor_' "$TMP/stacks"
}

test_infiniband()
{
	start_subnet connected connected
	restart_enters_no_file_system
}

test_roce_with_ipor_sa()
{
	add_roce
	start_sa rxe_c 'lease 3'
	start_link a mode connected sa "${GID[c]}"
	start_link b mode connected sa "${GID[c]}"
	restart_enters_no_file_system
}

run_tests "$@"
