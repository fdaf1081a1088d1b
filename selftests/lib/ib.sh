# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An InfiniBand fabric of softib HCAs. Hosts a, b and c have softib0 to softib2
# and run IPoR or ib_ipoib ("stock"). The subnet managers sm and standby have
# softib3 and softib4 to themselves.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "${BASH_SOURCE[0]}")/ipor.sh"

SOFTIB=/sys/kernel/debug/softib
DEVICE=([a]=softib0 [b]=softib1 [c]=softib2 [sm]=softib3 [standby]=softib4)
PORT=([a]=1 [b]=1 [c]=1)
declare -A SM_PID

# add_fabric [PARAMETER...]: the HCAs and the switch, with no SM yet
add_fabric()
{
	modprobe ib_umad
	modprobe softib hcas=4 "$@"
	# Without an SM, each device would wait 12 s to leave its groups.
	defer stop_sm standby
	defer stop_sm sm
	defer unload softib
	defer unload ib_ipoib
	set_partitions 'Default=0x7fff,ipoib:ALL=full'
}

# port_attr NODE FILE: from the port's folder in sysfs
port_attr()
{
	echo "$(<"/sys/class/infiniband/${DEVICE[$1]}/ports/1/$2")"
}

port_counter()
{
	port_attr "$1" "hw_counters/$2"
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

# set_port NODE link|frozen|drop_packets|drop_mads VALUE
set_port()
{
	write "$SOFTIB/${DEVICE[$1]}/1/$2" "$3"
}

# set_plugged NODE 0|1
set_plugged()
{
	write "$SOFTIB/${DEVICE[$1]}/plugged" "$2"
}

# set_partitions DEFINITION...: as in partitions.conf; a running SM rereads them.
set_partitions()
{
	printf '%s;\n' "$@" >"$TMP/partitions"
	[[ -z ${SM_PID[sm]-} ]] || kill -HUP "${SM_PID[sm]}"
}

# spawn_sm sm|standby [OPTION...]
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

# Stock's link on softib0 gets the name softib0, and so on. Left as ib0, it would
# keep "ip link add" from making an ib0 in any namespace.
load_stock()
{
	local link device

	modprobe ib_ipoib
	for link in /sys/class/infiniband/softib*/device/net/ib*; do
		[[ -e $link && $(<"$link/dev_port") == 0 ]] || continue
		device=${link%/device/*}
		echo "link set ${link##*/} name ${device##*/}"
	done | ip -batch -
}

# add_stock HOST datagram|connected: stock's link becomes the host's ib0.
add_stock()
{
	load_stock
	write "/sys/class/net/${DEVICE[$1]}/mode" "$2"
	ip link set "${DEVICE[$1]}" netns "ipor-$1" name ib0
	defer stop_stock "$1"
}

# stop_stock HOST: stock frees its connections in the background, and leaks a CQ
# if its link is removed meanwhile.
stop_stock()
(
	ip_on "$1" link set ib0 down
	wait_for not holds_qps "$1" 'type RC.*ib_ipoib'
)

# holds_qps HOST REGEX: "rdma resource" shows such a QP on its port.
holds_qps()
{
	rdma resource show qp link "${DEVICE[$1]}/1" | grep "$2" >/dev/null
}

# add_node HOST KIND: a host whose link is up, though maybe without a carrier.
# KIND is one of IPoR's modes, stock-datagram or stock-connected.
add_node()
{
	add_host "$1"
	if [[ $2 == stock-* ]]; then
		add_stock "$1" "${2#stock-}"
	else
		modprobe ipor
		add_link "$1" mode "${@:2}"
	fi
	link_up "$1"
}

# add_nodes KIND...: hosts a, b and c, as far as there are kinds
add_nodes()
{
	local host

	for host in a b c; do
		(($#)) || break
		add_node "$host" "$1"
		shift
	done
}

# Host a and each other host reach each other.
wait_for_hosts()
{
	local host

	for host in "${HOSTS[@]}"; do
		wait_for has_carrier "$host"
	done
	for host in "${HOSTS[@]:1}"; do
		wait_for pings a "${IP4[$host]}"
	done
}

# start_subnet [PARAMETER=VALUE...] KIND...: softib, OpenSM and working hosts
start_subnet()
{
	local parameters=()

	while [[ ${1-} == *=* ]]; do
		parameters+=("$1")
		shift
	done
	add_fabric "${parameters[@]}"
	start_sm
	add_nodes "$@"
	wait_for_hosts
}

# hears_group FROM TO GROUP: TO joins an IPv4 group and gets FROM's datagram.
hears_group()
{
	local listener

	rm -f "$TMP/heard"
	spawn on "$2" socat -u "UDP4-RECV:6000,ip-add-membership=$3:ib0" "CREATE:$TMP/heard"
	listener=$!
	wait_for says_to_group "$1" "$3"
	stop "$listener"
}

says_to_group()
{
	on "$1" socat -u - "UDP4-SENDTO:$2:6000,ip-multicast-if=${IP4[$1]}" <<<hello
	grep -q hello "$TMP/heard"
}

# link_info HOST KEY: one of the details that the plugin shows
link_info()
{
	ip_on "$1" -d -j link show ib0 | jq -r ".[0].linkinfo.info_data.$2"
}

# in_state HOST STATE: a condition for wait_for
in_state()
{
	[[ $(ip_on "$1" -d link show ib0) == *" state $2 "* ]]
}

# talk HOST HOST: each reaches the other, by IPv4 and by IPv6.
talk()
{
	wait_for pings "$1" "${IP4[$2]}"
	wait_for pings "$2" "${IP4[$1]}"
	wait_for pings "$1" "${IP6[$2]}"
	wait_for pings "$2" "${IP6[$1]}"
}

# With no neighbours left, talking needs broadcast and multicast to work.
talk_afresh()
{
	ip_on "$1" neighbour flush all
	ip_on "$2" neighbour flush all
	talk "$1" "$2"
}

# exchange HOST HOST [SIZE]: intact bulk TCP, by IPv4 one way and IPv6 the other
exchange()
{
	transfer "$1" "$2" "${IP4[$2]}" "${3:-1M}"
	transfer "$2" "$1" "${IP6[$1]}" "${3:-1M}"
}

# no_checksum_errors HOST
no_checksum_errors()
{
	expect "$(on "$1" nstat -asz '*InCsumErrors' | awk 'NR > 1 { print $2 }' | sort -u)" = 0
}
