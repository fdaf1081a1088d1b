# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the stress tests of both fabrics do to host a.

LOAD=()

# Host b is in the default mode, and sends bulk to a by a lane.
load_a_lane()
{
	# With more queues, the flood would have to earn its own lane on a busy host.
	open_only_lane b a
	flood_tcp b a
	LOAD+=($!)
	keeps_counting a rx_lane_packets
}

# load_udp HOST TO [SIZE]: unlike TCP, this does not pause when a link does.
load_udp()
{
	flood "$1" "${IP4[$2]}" "${@:3}"
	LOAD+=($!)
}

# Lanes between a and b, RC from a to c, UD back. Host a is in connected mode.
load_every_transport()
{
	load_a_lane
	load_udp a b "$PAST_UD"
	load_udp a c "$PAST_UD"
	load_udp c a
	keeps_counting a tx_lane_packets
	keeps_counting a tx_rc_packets
	wait_for counter_above c tx_ud_packets 100
	keeps_counting a rx_ud_packets
	keeps_counting a rx_lane_packets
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

stop_load()
{
	local job

	for job in "${LOAD[@]}"; do
		stop "$job"
	done
	LOAD=()
}

# Host a is reached under the load, and then bulk gets its lane again.
recovers()
{
	all_reach_a
	stop_load
	open_only_lane b a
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

# The same after datagram mode. A host that was refused a lane asks for none for a
# minute, unless it starts anew or its peer calls. So a does both.
recovers_from_refusals()
{
	all_reach_a
	stop_load
	down_and_up
	open_only_lane a b
	open_only_lane b a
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
