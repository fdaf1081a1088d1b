#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Random changes to links and to the fabric, under checked traffic. The seed
# fixes the operations and their order, though not their timing.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

: "${IPOR_CHAOS_SEED:=1}" "${IPOR_CHAOS_COUNT:=60}"

MODES=(datagram auto connected)
# With their weights. Those that silence a port are rare, or little would flow.
declare -A WEIGHT=(
	[change_mode]=25 [change_mtu]=25 [change_rings]=12 [change_channels]=8
	[flush_neighbours]=6 [down_and_up]=10 [change_namespace]=3 [recreate]=3
	[flap_port]=3 [reboot]=2 [replug]=2 [restart_sm]=1
)
OPERATIONS_PER_CHECK=30
# From when the subnet is up until each host reaches each other
RECOVERY_MS=5000
declare -A IP_COMMANDS IP_ANSWERS

# A slow guest takes so long to start a program that a link would settle between
# operations. So each host keeps one ip running, which ends at its first error.
start_ip()
{
	local commands answers

	mkfifo "$TMP/$1".{commands,answers}
	spawn serve_ip "$1"
	exec {answers}<"$TMP/$1.answers" {commands}>"$TMP/$1.commands"
	IP_COMMANDS[$1]=$commands
	IP_ANSWERS[$1]=$answers
}

serve_ip()
{
	ip_on "$1" -oneline -batch "$TMP/$1.commands" >"$TMP/$1.answers"
}

# Replaces the one in lib/hosts.sh, so that link_up uses the running ip too.
ip_batch()
{
	local commands

	mapfile -t commands
	printf '%s\n' "${commands[@]}" "link show lo" >&"${IP_COMMANDS[$1]}"
	read -r -u "${IP_ANSWERS[$1]}"
}

# pick WORD...: sets PICKED. A subshell would not advance $RANDOM.
pick()
{
	shift $((RANDOM % $#))
	PICKED=$1
}

change_mode()
{
	pick "${MODES[@]}"
	ip_batch "$1" <<<"link set ib0 type ipor mode $PICKED"
}

change_mtu()
{
	pick 1280 1500 2044 4092 10236 65520
	((PICKED <= 2044)) || ip_batch "$1" <<<"link set ib0 type ipor mode connected"
	ip_batch "$1" <<<"link set ib0 mtu $PICKED"
}

change_rings()
{
	local tx=$((16 + RANDOM % 497)) rx=$((16 + RANDOM % 497))

	# mlx5's own send rings are no smaller.
	[[ -z ${LAB_CONNECTX-} ]] || ((tx += 48))
	on "$1" ethtool -G ib0 tx $tx rx $rx
}

change_channels()
{
	pick 1 2
	on "$1" ethtool -L ib0 combined "$PICKED"
}

flush_neighbours()
{
	# It fails if the traffic brings them back too quickly.
	ip_on "$1" neighbour flush all || true
}

down_and_up()
{
	ip_batch "$1" <<<"link set ib0 down"
	link_up "$1"
}

change_namespace()
{
	ip_batch "$1" <<<"link set ib0 netns ipor-spare up"
	ip_on spare link set ib0 netns "ipor-$1"
	link_up "$1"
}

create()
{
	pick "${MODES[@]}"
	ip link add ib0 netns "ipor-$1" numtxqueues 2 numrxqueues 2 parentdev "${DEVICE[$1]}" \
		type ipor mode "$PICKED"
	link_up "$1"
}

recreate()
{
	ip_batch "$1" <<<"link del ib0"
	create "$1"
}

flap_port()
{
	set_port "$1" link down
	set_port "$1" link up
}

# No peer hears that its connections are gone.
reboot()
{
	set_port "$1" link down
	recreate "$1"
	set_port "$1" link up
}

replug()
{
	set_plugged "$1" 0
	set_plugged "$1" 1
	create "$1"
}

restart_sm()
{
	stop_sm sm
	rm -f "$TMP/sm/log"
	spawn_sm sm
}

fabric_is_up()
{
	port_is a ACTIVE && port_is b ACTIVE && port_is c ACTIVE
}

# A sweep's events could hide a wake-up that a link has lost. So OpenSM is asked
# for one only if its own, of which it makes one a second, have missed a port.
fabric_is_up_or_prodded()
{
	fabric_is_up && return
	if ((SECONDS >= PROD_AT)); then
		echo "chaos: a port is stuck" >/dev/kmsg
		sweep_subnet
		PROD_AT=$((SECONDS + 4))
	fi
	return 1
}

# A witness's address and IP version tell which pair a message crossed.
all_pairs_are_intact()
{
	(($(sort -u "$TMP/intact" | wc -l) == 6))
}

serve_probes()
{
	"$SELFTESTS/lib/reach.py" $RECOVERY_MS >"$TMP/probe.answers" <"$TMP/probe.requests"
}

start_witnesses()
{
	touch "$TMP"/{intact,corrupt}
	spawn on a nice "$SELFTESTS/lib/witness.py" "$TMP" "${IP4[b]}" "${IP6[c]}"
	spawn on b nice "$SELFTESTS/lib/witness.py" "$TMP" "${IP4[c]}" "${IP6[a]}"
	spawn on c nice "$SELFTESTS/lib/witness.py" "$TMP" "${IP4[a]}" "${IP6[b]}"
	mkfifo "$TMP"/probe.{requests,answers}
	spawn serve_probes
	exec {PROBE_ANSWERS}<"$TMP/probe.answers" {PROBE_REQUESTS}>"$TMP/probe.requests"
	wait_for all_pairs_are_intact
}

check_traffic_returns()
{
	local delay silent

	wait_for grep -q 'SUBNET UP' "$TMP/sm/log"
	PROD_AT=$((SECONDS + 4))
	wait_for fabric_is_up_or_prodded
	echo >&"$PROBE_REQUESTS"
	read -r -u "$PROBE_ANSWERS" delay silent
	[[ -z $silent ]] || fail "not heard within $RECOVERY_MS ms: $silent"
	echo "$delay" >>"$TMP/delays"

	: >"$TMP/intact"
	wait_for all_pairs_are_intact
	expect "$(<"$TMP/corrupt")" = ""
}

# The next operations meet lanes in the default mode. A host that was refused one asks
# for none for a minute, unless it starts anew or its peer calls. So a does both.
open_lanes()
{
	local host

	for host in a b c; do
		ip_batch $host <<<"link set ib0 type ipor mode auto"
	done
	down_and_up a
	for host in b c; do
		open_lane a $host
		open_lane $host a
	done
}

report()
{
	local delays

	mapfile -t delays < <(sort -n "$TMP/delays")
	echo "$IPOR_CHAOS_COUNT operations from seed $IPOR_CHAOS_SEED; ${#delays[@]} recoveries:" \
		"median ${delays[${#delays[@]} / 2]} ms, worst ${delays[-1]} ms"
}

test_chaos()
{
	local urn=() operation host i

	for operation in $(printf '%s\n' "${!WEIGHT[@]}" | sort); do
		for ((i = 0; i < WEIGHT[$operation]; i++)); do
			urn+=("$operation")
		done
	done

	RANDOM=$IPOR_CHAOS_SEED
	if [[ ${LAB_CONNECTX-} ]]; then
		start_subnet
	else
		start_subnet offload=1
	fi
	modprobe ipor
	ip netns add ipor-spare
	defer ip netns del ipor-spare
	for host in a b c; do
		add_host $host
		start_ip $host
		create $host
	done
	start_witnesses
	open_lanes
	flood_tcp b a
	keeps_counting a rx_lane_packets

	for ((i = 1; i <= IPOR_CHAOS_COUNT; i++)); do
		pick a b c
		host=$PICKED
		pick "${urn[@]}"
		echo "chaos $i: $PICKED $host" >/dev/kmsg
		"$PICKED" "$host"
		((i % OPERATIONS_PER_CHECK && i < IPOR_CHAOS_COUNT)) && continue
		check_traffic_returns
		open_lanes
	done
	for host in a b c; do
		no_checksum_errors $host
	done
	report
}

run_tests "$@"
