# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Hosts a, b and c on an InfiniBand subnet. They run IPoR or ib_ipoib ("stock").

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "${BASH_SOURCE[0]}")/ipor.sh"
# shellcheck source=selftests/lib/subnet.sh
source "$SELFTESTS/lib/subnet.sh"

PORT=([a]=1 [b]=1 [c]=1)

# Stock's link on softib0 gets the name softib0, and so on. Left as ib0, it would
# keep "ip link add" from making an ib0 in any namespace.
load_stock()
{
	local link device

	modprobe ib_ipoib
	for link in /sys/class/infiniband/*/device/net/ib*; do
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

# stop_stock HOST [LINK]: stock frees its connections in the background, and leaks a CQ
# if its link is removed meanwhile.
stop_stock()
(
	ip_on "$1" link set "${2:-ib0}" down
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

# load_dropin [PARAMETER...]: ib0 is on host a's adapter, and so on.
# shellcheck disable=SC2120
load_dropin()
{
	modprobe -r ipor
	modprobe ipor dropin=1 "$@"
	defer unload ipor
}

# adopt HOST LINK: that link becomes the host's ib0.
adopt()
{
	add_host "$1"
	ip link set "$2" netns "ipor-$1" name ib0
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

# The links of the first two adapters go to hosts a and b.
take_links()
{
	ip link set ib0 netns ipor-a
	ip link set ib1 netns ipor-b name ib0
	link_up a
	link_up b
	wait_for_hosts
}

# start_subnet [PARAMETER=VALUE...] KIND...: adapters, OpenSM and working hosts
start_subnet()
{
	local parameters=() hosts=(a b c) i

	while [[ ${1-} == *=* ]]; do
		parameters+=("$1")
		shift
	done
	for ((i = 1; i <= $#; i++)); do
		[[ ${!i} != stock-connected ]] || without_enhanced_ipoib "${hosts[i - 1]}"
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

# counter_names HOST
counter_names()
{
	on "$1" ethtool -S ib0 | cut -d: -f1 | sort
}

# totals HOST: the netdev's statistics that stock repeats in "ethtool -S"
totals()
{
	on "$1" env -C /sys/class/net/ib0/statistics \
		grep . {r,t}x_packets {r,t}x_bytes tx_errors {r,t}x_dropped multicast | sed 's/:/: /'
}

# totals_agree HOST: a condition for wait_for, since a packet may come in between
totals_agree()
{
	! totals "$1" | grep -vxFf <(on "$1" ethtool -S ib0 | sed 's/^ *//')
}

# A lane from a to b carries 3,000 datagrams of 2,000 bytes in 100 messages. Both ends
# count the datagrams, each with 32 bytes of headers.
lane_counts_segments()
{
	local -A host=([tx]=a [rx]=b) packets bytes
	local way messages

	one_queue a
	# CoDel would drop some of the burst.
	on a tc qdisc replace dev ib0 root pfifo
	# Datagrams take a lane only in this mode.
	set_mode a connected
	open_by_ping a b lane
	for way in tx rx; do
		packets[$way]=$(counter "${host[$way]}" ${way}_packets)
		bytes[$way]=$(counter "${host[$way]}" ${way}_bytes)
	done
	messages=$(counter b rx_lane_packets)
	on a "$SELFTESTS/lib/bulk.py" flood 1 100 "${IP4[b]}"
	for way in tx rx; do
		wait_for counter_above "${host[$way]}" ${way}_packets $((packets[$way] + 2999))
		wait_for counter_above "${host[$way]}" ${way}_bytes $((bytes[$way] + 3000 * 2032 - 1))
		# The rest is for ICMP's errors and for announcements.
		expect "$(counter "${host[$way]}" ${way}_packets)" -lt $((packets[$way] + 3050))
		wait_for totals_agree "${host[$way]}"
	done
	lanes_carry_udp_gso || messages=$((messages + 2900))
	expect "$(counter b rx_lane_packets)" -lt $((messages + 150))
}

# no_checksum_errors HOST
no_checksum_errors()
{
	expect "$(on "$1" nstat -asz '*InCsumErrors' | awk 'NR > 1 { print $2 }' | sort -u)" = 0
}
