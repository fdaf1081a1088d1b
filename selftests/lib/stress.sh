# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the stress tests of both fabrics do to host a.

# Lanes between a and b, RC from a to c, UD back
load_every_transport()
{
	wait_for sends_by a lane "${IP4[b]}"
	wait_for sends_by a rc "${IP4[c]}"
	flood a "${IP4[b]}"
	flood a "${IP4[c]}"
	flood c "${IP4[a]}"
	wait_for counter_above a rx_ud_packets 100
}

# backlog ARG...: lib/backlog.py, on host a
backlog()
{
	on a "$SELFTESTS/lib/backlog.py" "$IPOR_TEST_DEADLINE" "$@"
}

all_reach_a()
{
	wait_for pings b "${IP4[a]}"
	wait_for pings c "${IP4[a]}"
}

add_and_delete()
{
	LINK=ib1 add_link a
	ip_on a link set ib1 up
	ip_on a link del ib1
}

down_and_up()
{
	ip_on a link set ib0 down
	link_up a
}

repeat()
{
	for _ in 1 2 3 4 5; do
		"$1"
	done
}

# at_once FUNCTION...: repeat them all side by side.
at_once()
{
	local action jobs=() job

	for action; do
		spawn repeat "$action"
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
}
