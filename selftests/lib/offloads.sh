# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bulk TCP, plain, in tunnels or BIG, and the messages in which it crosses a link.
# A list of flows has a line "NAME HOST ADDRESS" for each destination.

# shellcheck disable=SC2034
KIB=1024 MIB=$((1 << 20))
BIG_TCP_SIZE=$((256 * KIB))
BIG_TCP_TRACE=/sys/kernel/tracing/instances/ipor-big-tcp

# flows_to HOST [IPV4-ADDRESS IPV6-ADDRESS]
flows_to()
{
	echo "ipv4 $1 ${2:-${IP4[$1]}}"
	echo "ipv6 $1 ${3:-${IP6[$1]}}"
}

# send_large_packets HOST: TCP sizes its packets by its rate and its window, down to
# two segments in a slow guest. CUBIC would take that guest's delays for congestion.
send_large_packets()
{
	# A high tcp_min_tso_segs would let packets outgrow gso_max_size, and be cut up.
	on "$1" sysctl -q net.ipv4.tcp_tso_rtt_log=30 net.ipv4.tcp_congestion_control=reno
	ip_batch "$1" <<-EOF
		route add 192.0.2.0/25 dev ib0 initcwnd 400
		route add 2001:db8::/65 dev ib0 initcwnd 400
	EOF
}

# send_flows FROM VIA SIZE <FLOWS: each arrives intact. VIA has the receiving link.
send_flows()
{
	"$SELFTESTS/lib/tcp_flows.py" "$IPOR_TEST_DEADLINE" "$3" "$1" "$2" >"$TMP/counts" &&
		test -s "$TMP/counts"
}

# crosses_lane FROM VIA SIZE LEAST [MOST] <FLOWS: each also takes a lane, where its
# mean message has that many bytes.
crosses_lane()
{
	local name messages datagrams mtu bytes mean status=0

	mtu=$(link_attr "$2" mtu) && send_flows "$1" "$2" "$3" || return
	while read -r name messages datagrams; do
		# No counter has a lane's bytes, so take each datagram to have been full.
		bytes=$(($3 - datagrams * (mtu < 4 * KIB ? mtu : 4 * KIB)))
		mean=$((messages ? bytes / messages : 0))
		echo -n "$name: $messages messages of $mean bytes, and $datagrams datagrams"
		if ((bytes < $3 * 3 / 4 || mean < $4 || mean > ${5:-$3})); then
			echo -n "; expected a lane, with messages of $4 to ${5:-$3} bytes"
			status=1
		fi
		echo
	done <"$TMP/counts"
	return $status
}

# crosses_by_ud FROM VIA SIZE <FLOWS
crosses_by_ud()
{
	local name messages datagrams

	send_flows "$@"
	while read -r name messages datagrams; do
		((messages == 0 && datagrams >= $3 / (4 * KIB))) ||
			fail "$name: $messages lane messages and $datagrams datagrams"
	done <"$TMP/counts"
}

# The counters that are not 0, of wrong checksums and of faults on a's and b's links
errors()
{
	local host link='[rt]x_drop_\w+|conn_(failed|stalled|malformed)|faults'

	for host in a b; do
		on $host ethtool -S ib0 | sed -nE "s/^ *(($link): [^0].*)/$host \1/p"
	done
	for host in "${HOSTS[@]}"; do
		on "$host" nstat -as '*InCsumErrors' | sed "1d; s/^/$host /"
	done
}

# without_errors COMMAND...: none of those rises. Some do while links and tunnels start.
without_errors()
{
	local before

	before=$(errors)
	"$@"
	expect "$(errors)" = "$before"
}

# send_big_tcp HOST
send_big_tcp()
{
	ip_on "$1" link set ib0 gso_max_size $BIG_TCP_SIZE
	on "$1" "$SELFTESTS/lib/ipv4_max_size.py" gso ib0 $BIG_TCP_SIZE
	mkdir $BIG_TCP_TRACE
	defer rmdir $BIG_TCP_TRACE
	write $BIG_TCP_TRACE/events/net/net_dev_queue/filter 'name == "ib0" && len > 100000'
	write $BIG_TCP_TRACE/events/net/net_dev_queue/enable 1
}

# receive_big_tcp HOST
receive_big_tcp()
{
	ip_on "$1" link set ib0 gro_max_size $BIG_TCP_SIZE
	on "$1" "$SELFTESTS/lib/ipv4_max_size.py" gro ib0 $BIG_TCP_SIZE
}

# IPv4 has BIG TCP since Linux 6.3.
has_big_tcp()
{
	[[ $1 == ipv6 || $(uname -r) != 6.[12].* ]]
}

# as_big_tcp COMMAND... <FLOWS: run it for each flow that can be BIG. The stack must
# hand the link such packets, or a peer that cannot take them would prove nothing.
as_big_tcp()
{
	local name destination

	while read -r name destination; do
		has_big_tcp "$name" || continue
		: >$BIG_TCP_TRACE/trace
		"$@" <<<"$name $destination"
		grep -q net_dev_queue $BIG_TCP_TRACE/trace || fail "$name: TCP made no BIG packet"
	done
}

# The name, the IP versions outside and inside, and the options of "ip link add".
# Each gets its own @ID and @PORT. An encaplimit adds an extension header.
TUNNELS=(
	'vxlan 4 46 vxlan id @ID dstport @PORT noudpcsum'
	'vxlan-csum 4 46 vxlan id @ID dstport @PORT udpcsum'
	'vxlan6 6 46 vxlan id @ID dstport @PORT udp6zerocsumtx udp6zerocsumrx'
	'vxlan6-csum 6 46 vxlan id @ID dstport @PORT'
	'geneve 4 46 geneve id @ID dstport @PORT noudpcsum'
	'geneve-csum 4 46 geneve id @ID dstport @PORT udpcsum'
	'geneve6 6 46 geneve id @ID dstport @PORT udp6zerocsumtx udp6zerocsumrx'
	'geneve6-csum 6 46 geneve id @ID dstport @PORT noudp6zerocsumtx'
	'gre 4 46 gre local @LOCAL'
	'gre-csum 4 46 gre local @LOCAL key @ID csum'
	'gre6 6 46 ip6gre local @LOCAL encaplimit none'
	'gre6-csum 6 46 ip6gre local @LOCAL key @ID csum'
	'gretap 4 46 gretap local @LOCAL'
	'gretap-csum 4 46 gretap local @LOCAL key @ID csum'
	'gretap6 6 46 ip6gretap local @LOCAL encaplimit none key @ID'
	'gretap6-csum 6 46 ip6gretap local @LOCAL encaplimit none key @ID csum'
	'ipip 4 4 ipip local @LOCAL'
	'sit 4 6 sit local @LOCAL'
	'ip6tnl 6 46 ip6tnl local @LOCAL mode any'
)

# A wrong GRE checksum shows in no counter. So TCP must not hide a loss by sending
# again, and waits longer than the test.
TUNNEL_ROUTE='initcwnd 400 rto_min 110s'

# prepare_tunnels HOST...: the first one sends.
prepare_tunnels()
{
	local host

	override /proc/sys/net/core/fb_tunnels_only_for_init_net 2
	on "$1" sysctl -q net.ipv4.tcp_{sack=0,recovery=0,early_retrans=0,reordering=300}
	on "$1" tc qdisc replace dev ib0 root pfifo limit 10000
	# What a new device says about itself would count as a flow's datagrams.
	for host; do
		on "$host" sysctl -q net.ipv6.conf.default.{accept_dad=0,router_solicitations=0} \
			net.ipv6.conf.default.mldv2_unsolicited_report_interval=1
	done
}

# add_tunnel_ends HOST LOCAL4 LOCAL6 REMOTE4 REMOTE6 FAR-HOST: one end of each of TUNNELS
add_tunnel_ends()
{
	local -a own=([4]=$2 [6]=$3) remote=([4]=$4 [6]=$5)
	local near=${NUMBER[$1]} far=${NUMBER[$6]} id=0 line name outer options

	for line in "${TUNNELS[@]}"; do
		read -r name outer _ options <<<"$line"
		options=${options/@ID/$((++id))}
		options=${options/@PORT/$((4000 + id))}
		options=${options/@LOCAL/${own[outer]}}
		printf '%s\n' "link add t$id group 1 type $options remote ${remote[outer]}" \
			"link set t$id mtu 1400 up" \
			"address add 172.16.$id.$near/24 dev t$id" \
			"address add fd00:$id::$near/64 dev t$id nodad" \
			"route add 172.16.$id.$far dev t$id $TUNNEL_ROUTE" \
			"route add fd00:$id::$far dev t$id $TUNNEL_ROUTE"
	done | ip_batch "$1"
}

# add_tunnels HOST HOST: between their links
add_tunnels()
{
	prepare_tunnels "$1" "$2"
	add_tunnel_ends "$1" "${IP4[$1]}" "${IP6[$1]}" "${IP4[$2]}" "${IP6[$2]}" "$2"
	add_tunnel_ends "$2" "${IP4[$2]}" "${IP6[$2]}" "${IP4[$1]}" "${IP6[$1]}" "$1"
}

# tunnel_flows HOST [IPV4-FORMAT IPV6-FORMAT]: to its end of each tunnel, or else to
# the addresses that printf makes of the tunnel's number
tunnel_flows()
{
	local -a format=([4]=${2:-172.16.%d.${NUMBER[$1]}} [6]=${3:-fd00:%d::${NUMBER[$1]}})
	local id=0 line name inner version

	for line in "${TUNNELS[@]}"; do
		read -r name _ inner _ <<<"$line"
		id=$((id + 1))
		for version in 4 6; do
			[[ $inner == *$version* ]] || continue
			printf "%s %s ${format[version]}\n" "ipv$version-in-$name" "$1" $id
		done
	done
}
