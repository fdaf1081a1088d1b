#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A receiver gets from a lane only what its own GRO could have given it. The same
# flows cross stock's links and then IPoR's, and what arrives must be alike.
# lib/receivers.py lists the receivers. IPOR_RECEIVERS=REGEX picks them by name.
#
#	s ==(a veth)== a --(the links)-- b ==(a veth without offloads)== c
#
# lab-options: --connectx 2

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 2"'
	exit "$KSFT_SKIP"
}

DEVICE[sm]=${DEVICE[a]}

# Tunnels lead from a to these addresses, which are b's unless it routes them to c.
# Replies take no tunnel, so a program that ends one has only to unwrap.
TUNNEL_END=([4]=198.51.100.7 [6]=2001:db8:2::7)
END_MAC=02:00:00:00:00:02

# The name, what a program would listen to, the IP versions outside and inside, and the
# options of "ip link add". Only the kernel ends the odd ones, which need not cross whole.
# None has both a key and a checksum: GRO takes that sum for the key, and reorders the flow.
TUNNELS=(
	'vxlan udp 4 46 type vxlan nolearning @UDP noudpcsum @REMOTE'
	'vxlan-csum udp 4 46 type vxlan nolearning @UDP udpcsum @REMOTE'
	'vxlan6 udp 6 46 type vxlan nolearning @UDP udp6zerocsumtx udp6zerocsumrx @REMOTE'
	'geneve udp 4 46 type geneve @UDP noudpcsum @REMOTE'
	'geneve6-csum udp 6 46 type geneve @UDP noudp6zerocsumtx @REMOTE'
	'gre gre 4 46 type gre @LOCAL @REMOTE'
	'gretap-csum gre 4 46 type gretap csum @LOCAL @REMOTE'
	'gre6-csum gre 6 46 type ip6gre csum encaplimit none @LOCAL @REMOTE'
	'ipip ip 4 4 type ipip @LOCAL @REMOTE'
	'sit ip 4 6 type sit @LOCAL @REMOTE'
	'ip6tnl ip 6 46 type ip6tnl mode any @LOCAL @REMOTE'
	'gre-seq odd 4 46 type gre key 3 seq @LOCAL @REMOTE'
	'vlan-in-vxlan odd 4 46 link t2 type vlan id 5'
	'vxlan-in-gre odd 4 46 type vxlan nolearning @UDP remote 172.16.6.2'
)

add_tunnels()
{
	local -a near=([4]=${IP4[a]} [6]=${IP6[a]})
	local id=0 line name carrier outer inner options a b mac address

	for line in "${TUNNELS[@]}"; do
		read -r name carrier outer inner options <<<"$line"
		echo "$((++id)) $name $carrier $outer $inner" >>"$TMP/tunnels"
		options=${options/@UDP/id 1 dstport $((4000 + id))}
		a=${options/@LOCAL/local ${near[outer]}}
		b=${options/@LOCAL/local ${TUNNEL_END[outer]}}
		mac=
		[[ ! $options =~ vx?lan|geneve|tap ]] || mac=$END_MAC
		echo "link add t$id group 1 ${mac:+address $mac}" \
			"${b/@REMOTE/remote ${near[outer]}}" >&4
		echo "link add t$id ${a/@REMOTE/remote ${TUNNEL_END[outer]}}"
		echo "link set t$id mtu $((1420 - 8 * id)) up"
		for address in "172.16.$id.2" "172.17.$id.3" "fd00:$id::2" "fd01:$id::3"; do
			echo "route add $address dev t$id initcwnd 400"
			[[ -z $mac ]] || echo "neighbour add $address dev t$id lladdr $mac"
		done
	done >"$TMP/a.tunnels" 4>"$TMP/b.tunnels"
	ip_batch a <"$TMP/a.tunnels"
	ip_batch b <"$TMP/b.tunnels"
	# Beside a raw socket, the kernel still reports that it has no such tunnel.
	on a nft -f - <<-EOF
		table inet quiet {
			chain in {
				type filter hook input priority 0
				icmp type destination-unreachable icmp code != frag-needed drop
				icmpv6 type { destination-unreachable, parameter-problem } drop
			}
		}
	EOF
}

# All but the links, which change with the driver
add_surroundings()
{
	local host

	unpack nftables
	override /proc/sys/net/core/fb_tunnels_only_for_init_net 2
	modprobe tun
	for host in s a b c; do
		add_host $host
		on $host sysctl -q net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 \
			net.ipv6.conf.default.accept_dad=0
	done
	# TCP sizes its packets by its rate, down to two segments in a slow guest.
	on a sysctl -q net.ipv4.tcp_{tso_rtt_log=30,congestion_control=reno,no_metrics_save=1}
	ip_batch s <<-EOF
		link add eth0 mtu 2044 type veth peer eth0 netns ipor-a mtu 2044
		address add 10.0.0.9/24 dev eth0
		address add 2001:db8:3::9/64 dev eth0
		link set eth0 up
		route add default via 10.0.0.1
		route add default via 2001:db8:3::1
	EOF
	ip_batch a <<-EOF
		address add 10.0.0.1/24 dev eth0
		address add 2001:db8:3::1/64 dev eth0
		link set lo up
		link set eth0 up
	EOF
	ip_batch c <<-EOF
		link add eth0 mtu 2044 type veth peer eth0 netns ipor-b mtu 2044
		address add ${ETHERNET[0]}/24 dev eth0
		address add ${ETHERNET[1]}/64 dev eth0
		address add 203.0.113.4/24 dev eth0
		address add 2001:db8:1::4/64 dev eth0
		link set eth0 up
		route add default via 203.0.113.2
		route add default via 2001:db8:1::2
		$(tunnel_addresses 172.17.0.0/16 fd01::/16)
	EOF
	ip_batch b <<-EOF
		address add 203.0.113.2/24 dev eth0
		address add 2001:db8:1::2/64 dev eth0
		link set eth0 up
		route add 203.0.113.4 dev eth0 mtu lock 1280
		route add 2001:db8:1::4 dev eth0 mtu lock 1280
		route add 198.51.100.0/24 via ${ETHERNET[0]}
		route add 2001:db8:2::/64 via ${ETHERNET[1]}
		route add 172.17.0.0/16 via ${ETHERNET[0]}
		route add fd01::/16 via ${ETHERNET[1]}
		$(tunnel_addresses 172.16.0.0/16 fd00::/16)
	EOF
	on b ethtool -K eth0 tx off >/dev/null
	on c ethtool -K eth0 rx off >/dev/null
	add_tunnels
	link_commands a b >"$TMP/a.link"
	link_commands b a >"$TMP/b.link"
}

# tunnel_addresses PREFIX...: commands for a host that may end the tunnels
tunnel_addresses()
{
	printf '%s\n' 'link set lo up' 'tuntap add tun mode tun vnet_hdr' 'link set tun up'
	printf 'address add %s dev lo\n' "${TUNNEL_END[@]}"
	printf 'route add local %s dev lo\n' "$@"
}

# link_commands HOST PEER
link_commands()
{
	local address

	printf '%s\n' 'link set ib0 up' "address replace ${IP4[$1]}/24 dev ib0" \
		"address replace ${IP6[$1]}/64 dev ib0 nodad"
	for address in "${IP4[$2]}" "${IP6[$2]}"; do
		printf 'route add %s initcwnd 400\n' "default via $address" "$address dev ib0"
	done
}

# take_links LINK-OF-A LINK-OF-B
take_links()
{
	local host

	for host in a b; do
		ip link set "$1" netns ipor-$host name ib0
		shift
		# Each queue has a lane of its own, and markers must follow what they mark.
		on $host test ! -e /sys/class/net/ib0/queues/tx-1 || one_queue $host
		ip_batch $host <"$TMP/$host.link"
	done
	wait_for has_carrier a
	wait_for has_carrier b
	wait_for pings s "${ETHERNET[0]}"
	wait_for pings s "${ETHERNET[1]}"
}

# observe stock|ipor [REGEX]
observe()
{
	IPOR_TEST_DEADLINE=$IPOR_TEST_DEADLINE "$SELFTESTS/lib/receivers.py" \
		"$1" "$TMP" "${IPOR_RECEIVERS-}" "${@:2}"
}

# like_stock NAME [REGEX]: a flow that fails shows as a line that stock lacks. IPoR may
# merge less than GRO does, except where receivers.py checks that a flow crosses whole.
like_stock()
{
	observe ipor "${@:2}" >"$TMP/ipor" || true
	{
		grep -vxFf "$TMP/stock" "$TMP/ipor" | sed "s/^/only $1: /" || true
		# IPoR need not merge as much, nor lose the packets that stock loses.
		grep -vxFf "$TMP/ipor" "$TMP/stock" | sed "/merged/d; /: gaps$/d; s/^/not $1: /" || true
	} | not grep .
}

# compare [REGEX]: only the receivers whose names match
compare()
{
	local status=0

	add_fabric hcas=2
	start_sm
	add_surroundings

	load_stock
	take_links "${DEVICE[a]}" "${DEVICE[b]}"
	observe stock "$@" >"$TMP/stock" || fail "with stock: $(grep failed: "$TMP/stock")"
	[[ -s $TMP/stock ]] || fail "no receiver's name matches '${IPOR_RECEIVERS-}'"
	rmmod ib_ipoib

	unload ipor
	modprobe ipor dropin=1 keep_lanes=1
	defer unload ipor
	take_links ib0 ib1
	like_stock IPoR "$@" || status=1
	override /sys/module/ipor/parameters/connect_threshold 0
	like_stock 'IPoR with connect_threshold=0' "$@" || status=1
	return $status
}

test_on_the_vendors_datapath()
{
	compare
}

# On verbs the adapter has no rules and no timestamps.
test_on_verbs()
{
	# Before Linux 6.11 UDP GSO needs checksum offload, which stock on verbs lacks for IPv6.
	[[ $(uname -r) == 6.@([0-9]|10).* ]] || without_enhanced_ipoib a
	without_enhanced_ipoib b
	compare '^(?!adapter)'
}

run_tests "$@"
