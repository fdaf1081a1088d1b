# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Opens connections as users do. In the default mode only bulk TCP earns and takes
# a lane. In connected mode a packet that is too big for UD opens one at once.
# Either way, each transmit queue has its own.

# A payload that no fabric's UD carries in one packet
PAST_UD=12000

# open_lane FROM TO [ADDRESS]: bulk is sent until a lane has carried some, intact.
# Set LINK if FROM's link has another name.
open_lane()
{
	"$SELFTESTS/bulk" "$IPOR_TEST_DEADLINE" "$1" "$2" "${3:-${IP4[$2]}}" "${LINK:-ib0}"
}

# open_only_lane FROM TO: the same on a single queue, which all FROM's flows then share.
# On rxe the debug kernel barely moves 1 MiB in a second. So there FROM, which is in the
# default mode, gets the lane in connected mode and keeps it.
open_only_lane()
{
	one_queue "$1"
	if [[ ${LAB_KERNEL-} == debug && ${DEVICE[$1]} == rxe_* ]]; then
		set_mode "$1" connected
		open_by_ping "$1" "$2" lane
		set_mode "$1" auto
	fi
	open_lane "$1" "$2"
}

# open_by_ping FROM TO lane|rc: FROM is in connected mode.
open_by_ping()
{
	wait_for sends_by "$1" "$3" "${IP4[$2]}" -s $PAST_UD
}

# open_two_lanes FROM TO: each new flow is hashed to a queue, and earns that one's lane
# unless it can borrow the first. It cannot for a second after another flow has, and a slow
# guest takes longer than that to start a program. So the flows come in pairs.
open_two_lanes()
{
	for _ in {1..40}; do
		"$SELFTESTS/bulk" "$IPOR_TEST_DEADLINE" "$1" "$2" "${IP4[$2]}" ib0 ib0
		counter_above "$1" conn_opened 1 && return
	done
	fail "80 flows from $1 to $2 shared one lane"
}

# takes_no_lane FROM TO: a transfer that is large enough to earn one
takes_no_lane()
{
	local before

	before=$(counter "$1" tx_lane_packets)
	transfer "$1" "$2" "${IP4[$2]}" 4M
	expect "$(counter "$1" tx_lane_packets)" = "$before"
}

# lacks_lane HOST REASON: "ipor show" gives that reason for one of its peers.
lacks_lane()
{
	on_network "$1" ipor show -j ib0 | jq -e "any(.[0].peers[]; .no_lane == \"$2\")"
}

# sends_by HOST ud|rc|lane ADDRESS [OPTION...]: a ping that is answered leaves that way.
sends_by()
{
	local before

	before=$(counter "$1" "tx_$2_packets")
	pings "$1" "$3" "${@:4}" && counter_above "$1" "tx_$2_packets" "$before"
}

# Before Linux 6.2 each datagram of a GSO packet is a message of its own.
lanes_carry_udp_gso()
{
	[[ $(modinfo -F left_out ipor) != *'UDP GSO'* ]]
}

# keeps_counting HOST REGEX [COUNT]: those counters rise by more than COUNT, which by
# default is more than stray packets would add.
keeps_counting()
{
	wait_for counter_above "$1" "$2" $(($(counter "$1" "$2") + ${3:-30}))
}

# flood_tcp FROM TO: bulk at full speed, which outlasts any outage and
# must arrive intact. "stop $!" ends it.
flood_tcp()
{
	defer not grep . "$TMP/flood.errors"
	spawn nice "$SELFTESTS/bulk" 3 "$1" "$2" "${IP4[$2]}" 2>>"$TMP/flood.errors"
}

# send_bulk_until FROM TO COMMAND...: for bulk that is to ask for a lane in vain
send_bulk_until()
{
	local sender

	flood_tcp "$1" "$2"
	sender=$!
	wait_for "${@:3}"
	stop $sender
}

# From now on any packet opens a connection, and every packet and queue may use one.
# Users do not run this, so it is for cases that cannot reach their subject otherwise.
connect_at_once()
{
	override /sys/module/ipor/parameters/connect_threshold 0
	override /sys/module/ipor/parameters/peer_connections 0
}
