# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An InfiniBand subnet: of emulated ConnectX adapters if the guest has those, and
# of softib's otherwise. Nodes a, b and c are for hosts. The subnet managers sm
# and standby have an adapter each to themselves.

if [[ ${LAB_CONNECTX-} ]]; then
	# shellcheck source=selftests/lib/connectx.sh
	source "$SELFTESTS/lib/connectx.sh"
else
	# shellcheck source=selftests/lib/softib.sh
	source "$SELFTESTS/lib/softib.sh"
fi

declare -A SM_PID

# add_fabric [hcas=N] [SOFTIB-PARAMETER...]: the adapters and the switch, with no SM yet
add_fabric()
{
	modprobe ib_umad
	# Without an SM, each device would wait 12 s to leave its groups.
	defer stop_sm standby
	defer stop_sm sm
	add_adapters "$@"
	# shellcheck disable=SC2034
	HAS_FABRIC=1
	defer unload ib_ipoib
	set_partitions 'Default=0x7fff,ipoib:ALL=full'
}

# port_attr NODE FILE: from the port's folder in sysfs
port_attr()
{
	echo "$(<"/sys/class/infiniband/${DEVICE[$1]}/ports/1/$2")"
}

port_counter_above()
{
	(($(port_counter "$1" "$2") > $3))
}

# port_is NODE DOWN|INIT|ACTIVE
port_is()
{
	[[ $(port_attr "$1" state) == *"$2" ]]
}

port_guid()
{
	local gid

	gid=$(port_attr "$1" gids/0)
	gid=${gid//:/}
	echo "0x${gid:16}"
}

has_pkey()
{
	grep -qx "$2" "/sys/class/infiniband/${DEVICE[$1]}/ports/1/pkeys"/*
}

# set_partitions DEFINITION...: as in partitions.conf; a running SM rereads them.
set_partitions()
{
	printf '%s;\n' "$@" >"$TMP/partitions"
	[[ -z ${SM_PID[sm]-} ]] || kill -HUP "${SM_PID[sm]}"
}

# spawn_sm sm|standby [OPTION...]: set SM_OPTIONS for more lines of its options file.
spawn_sm()
{
	mkdir -p "$TMP/$1"
	# Sweeping each second makes up for most traps that OpenSM ignores as noise.
	cat >"$TMP/$1/options" <<-EOF
		sweep_interval 1
		sminfo_polling_timeout 500
		polling_retry_number 2
		transaction_timeout 1000
		force_log_flush TRUE
		${SM_OPTIONS-}
	EOF
	OSM_TMP_DIR=$TMP/$1 OSM_CACHE_DIR=$TMP/$1 \
		opensm -F "$TMP/$1/options" -g "$(port_guid "$1")" \
		-P "$TMP/partitions" -f "$TMP/$1/log" "${@:2}" </dev/null >/dev/null &
	SM_PID[$1]=$!
}

# start_sm: returns once the subnet is up.
start_sm()
{
	rm -f "$TMP/sm/log"
	spawn_sm sm
	wait_for grep -q 'SUBNET UP' "$TMP/sm/log"
}

# renumber HOST LID: OpenSM starts with the LIDs that its cache holds.
renumber()
{
	stop_sm sm
	printf '%s %s %s\n\n' "$(port_guid "$1")" "$2" "$2" >"$TMP/sm/guid2lid"
	start_sm
	expect "$(port_attr "$1" lid)" = "$2"
}

# OpenSM ignores a switch's traps from the tenth in a row, and then never notices
# a port that came up during a sweep. Call this after a burst of link changes.
sweep_subnet()
{
	wait_for grep -q 'SUBNET UP' "$TMP/sm/log"
	kill -HUP "${SM_PID[sm]}"
}

# Killed outright, as a crash would; an orderly exit takes OpenSM seconds.
stop_sm()
{
	local node=$1

	[[ ${SM_PID[$node]-} ]] || return 0
	kill -KILL "${SM_PID[$node]}"
	wait "${SM_PID[$node]}" 2>/dev/null || true
	SM_PID[$node]=
}

# diag NODE TOOL ARG...: one of infiniband-diags, from that node's port
diag()
{
	"$2" -C "${DEVICE[$1]}" -P 1 -t 5000 "${@:3}"
}

# memberships HOST [NODE]: "MGID JoinState" of each group, as the SA has them
memberships()
{
	diag "${2:-sm}" saquery --smkey 1 MCMR --gid "$(port_attr "$1" gids/0)" |
		sed -nE 's/^\s*(MGID|JoinState)\.+//p' | paste -d' ' - -
}

# is_member HOST MGID [NODE]
is_member()
{
	[[ $(memberships "$1" "${3:-sm}") == *"$2 "* ]]
}
