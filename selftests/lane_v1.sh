#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Host a runs this driver, and b one from git's history with version 1 of lanes.
# lab-options: --driver-v1

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"
# shellcheck source=selftests/lib/offloads.sh
source "$SELFTESTS/lib/offloads.sh"

[[ ${LAB_DRIVER_V1-} ]] || {
	ktap_skip_all 'needs "tools/lab --driver-v1"'
	exit "$KSFT_SKIP"
}

# start MODE, for both hosts
start()
{
	local host

	add_ports a b
	insmod "$LAB_DRIVER_V1"
	defer unload ipor_v1
	add_link a
	# The plugin for ip does not know this kind, so it can have no options.
	ip link add ib0 netns ipor-b parentdev "${DEVICE[b]}" type ipor_v1
	expect "$(on b ethtool -i ib0)" '=~' 'driver: ipor_v1'
	for host in a b; do
		set_mode $host "$1"
		link_up $host
		wait_for has_carrier $host
		one_queue $host
		send_large_packets $host
	done
	wait_for pings a "${IP4[b]}"
}

# bulk_takes_lanes FROM TO
bulk_takes_lanes()
{
	local opened

	open_lane "$1" "$2"
	opened=$(counter "$1" conn_opened)
	without_errors crosses_lane "$1" "$2" $MIB $((16 * KIB)) < <(flows_to "$2")

	# Version 1 has no credits. A sender that waited for some would stall within
	# these 1,400 messages or more, or else need a new lane.
	ip_on "$1" link set ib0 gso_max_segs 2 mtu 1500
	without_errors crosses_lane "$1" "$2" $((2 * MIB)) 1500 3000 < <(flows_to "$2")
	expect "$(counter "$1" conn_opened)" = "$opened"
}

test_bulk_to_version_1()
{
	start auto
	bulk_takes_lanes a b
}

test_bulk_from_version_1()
{
	start auto
	bulk_takes_lanes b a
}

test_tunnels_are_cut_up_for_version_1()
{
	mapfile -t TUNNELS < <(printf '%s\n' "${TUNNELS[@]}" | grep ^vxlan)
	start auto
	open_lane a b
	add_tunnels a b
	without_errors crosses_lane a b $((128 * KIB)) 1 1400 < <(tunnel_flows b)
}

test_big_tcp_is_cut_up_for_version_1()
{
	start auto
	# Version 1 takes no more for this.
	ip_on b link set ib0 gro_max_size $BIG_TCP_SIZE
	send_big_tcp a
	open_lane a b
	without_errors as_big_tcp crosses_lane a b $MIB $((16 * KIB)) $((64 * KIB)) < <(flows_to b)
}

# carries_65520 FROM TO lane|rc
carries_65520()
{
	ip_on "$1" link set ib0 mtu 65520
	wait_for sends_by "$1" "$3" "${IP4[$2]}" -M 'do' -s $((65520 - 28))
	wait_for sends_by "$1" "$3" "${IP6[$2]}" -M 'do' -s $((65520 - 48))
}

test_connected_mode_carries_65520()
{
	start connected
	ip_on b link set ib0 mtu 65520
	carries_65520 a b lane
	carries_65520 b a lane
	without_errors crosses_lane a b $MIB $((16 * KIB)) < <(flows_to b)
	without_errors crosses_lane b a $MIB $((16 * KIB)) < <(flows_to a)
}

run_tests "$@"
