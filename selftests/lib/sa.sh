# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Runs ipor-sa, and talks to an SA with the helpers in tools/ipor-sa/test.

SA_HELPERS=$SELFTESTS/../tools/ipor-sa/test
BROADCAST=ff12:401b:ffff::ffff:ffff

# What a join must name to create a group in the default domain
CREATE='qkey=0xb1b pkey=0xffff tclass=0 sl=0 flow=0'

OK=0x0000
UNSUPPORTED=0x000c
NO_RESOURCES=0x0100
INVALID=0x0200
NO_RECORDS=0x0300
TOO_MANY=0x0400
INVALID_GID=0x0500
INSUFFICIENT=0x0600

declare -A GID

# Hosts a, b and c get a port on rxe, and their GIDs. Needs lib/ipor.sh.
add_roce()
{
	local host

	needs_rxe
	add_ports a b c
	# Links keep asking c's port, and ib_core can crash if it is removed while answering.
	defer ip link set roce-sw down
	for host in a b c; do
		GID[$host]=$(port_gid "rxe_$host")
	done
}

sa()
{
	ipor-sa --socket "$TMP/sa.socket" "$@"
}

write_sa_config()
{
	printf '%s\n' "$@" >"$TMP/sa.conf"
}

# start_sa DEVICE [CONFIGURATION-LINE...]: "stop $SA_PID" stops it.
start_sa()
{
	modprobe ib_umad
	write_sa_config "${@:2}"
	spawn ipor-sa --socket "$TMP/sa.socket" --device "$1" --config "$TMP/sa.conf"
	SA_PID=$!
	wait_for sa show
}

reload_sa()
{
	write_sa_config "$@"
	sa reload
}

# sa_json FILTER: jq on what the daemon shows
sa_json()
{
	sa show --json | jq -cr "$1"
}

# members MGID: their GIDs, sorted
members()
{
	sa_json "[.groups[] | select(.mgid == \"$1\").members[].gid] | sort | join(\" \")"
}

# port_gid DEVICE: in the shortest form, as the daemon prints it
port_gid()
{
	sed -E 's/:0{1,3}/:/g; s/(:0){3,}:/::/' "/sys/class/infiniband/$1/ports/1/gids/0"
}

# probe: sends its input's requests to $SA_ADDRESS from the devices in $SA_CLIENTS.
probe()
{
	"$SA_HELPERS/probe" "$SA_ADDRESS" "${SA_CLIENTS[@]}"
}

# Each line of input is "REQUEST -> STATUS [FIELD=VALUE...]". The fields must
# be in the reply's records, of which "records=N" gives the number.
converse()
{
	local lines line replies=() reply word i=0

	mapfile -t lines
	printf '%s\n' "${lines[@]% -> *}" | probe >"$TMP/replies"
	while IFS= read -r line; do
		if [[ $line == ' '* ]]; then
			replies[-1]+=$line$' \n'
		else
			replies+=(" ${line#status=} ")
		fi
	done <"$TMP/replies"

	for line in "${lines[@]}"; do
		reply=${replies[i++]}
		word=${reply//[!$'\n']/}
		reply+=" records=${#word} "
		for word in ${line#* -> }; do
			[[ $reply == *" $word "* ]] || fail "$line"$'\n'"got$reply"
		done
	done
}

# link_detail HOST NAME: what "ip -d link show" says of its ib0
link_detail()
{
	ip_on "$1" -d -j link show ib0 | jq -r ".[0].linkinfo.info_data.$2"
}

link_state_is()
{
	[[ $(ip_on "$1" -d -j link show ib0) =~ \"info_data\":.*\"state\":\"([^\"]*) ]] &&
		prints "$2" echo "${BASH_REMATCH[1]}"
}
