#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every shape of packet, by every transport, to every fate at the next host.
# lib/shapes.py lists the shapes. IPOR_SHAPES=TEXT picks combinations by name.
#
#	s ==(veths, a tun)== a --(the links)-- b ==(veths)== c

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

# What b does with a packet: its name, the host that gets it, the addresses that
# a sends to, and that host's own if they differ. Translation changes their sum.
FATES=(
	"local b ${IP4[b]} ${IP6[b]}"
	'routed c 10.1.0.3 2001:db8:1::3'
	'no-offloads c 10.2.0.3 2001:db8:2::3'
	'nat c 10.3.0.3 2001:db8:3::3 10.2.0.7 2001:db8:2::7'
)

# The name, the outer IP version, and the options of "ip link add". N is a number.
# Each fate has its own UDP ports: Linux 6.1 spoils the checksums of packets that
# it forwards if it has a VXLAN socket on their port.
TUNNELS=(
	'vxlan-csum 4 vxlan id N dstport PORT1 udpcsum local LOCAL'
	'vxlan 4 vxlan id N dstport PORT2 noudpcsum local LOCAL'
	'vxlan6 6 vxlan id N dstport PORT3 local LOCAL'
	'gre-csum 4 gre csum local LOCAL'
	'ipip 4 ipip local LOCAL'
	'ip6tnl 6 ip6tnl mode ipip6 encaplimit none local LOCAL'
)

# TCP must not hide a loss by sending again, so it waits longer than the test.
NO_RETRIES='rto_min 110s'
TCP_SYSCTLS=(net.ipv4.tcp_{sack=0,recovery=0,early_retrans=0,reordering=300,timestamps=0})
# It sizes its packets by its rate, down to two segments in a slow guest.
TCP_SYSCTLS+=(net.ipv4.tcp_min_tso_segs=100)

# queue HOST COMMAND...: for run_queued, which starts ip only once for a host
queue()
{
	printf '%s\n' "${@:2}" >>"$TMP/$1.commands"
}

run_queued()
{
	local host

	for host in s a b c; do
		ip_batch $host <"$TMP/$host.commands"
	done
}

# queue_device HOST DEVICE SUBNET NUMBER
queue_device()
{
	queue "$1" "address add 10.$3.0.$4/24 dev $2" \
		"address add 2001:db8:$3::$4/64 dev $2 nodad" "link set $2 up"
}

# Each device from s to a makes another shape of what s sends.
queue_sources()
{
	local device router subnet=10

	for device in whole gro list summed; do
		queue s "link add $device type veth peer $device netns ipor-a"
	done
	queue s 'tuntap add tun mode tun vnet_hdr' 'link set whole gso_max_size 150000'
	queue a 'tuntap add tun mode tun vnet_hdr'
	for device in whole gro list summed tun; do
		queue_device s $device $((++subnet)) 9
		queue_device a $device $subnet 1
		for router in "10.$subnet.0.1" "2001:db8:$subnet::1"; do
			queue s "route add default via $router metric $subnet initcwnd 100 $NO_RETRIES"
		done
	done
	for router in "${IP4[b]}" "${IP6[b]}"; do
		queue a "route add default via $router $NO_RETRIES" \
			"route add $router dev $UPLINK $NO_RETRIES"
	done
}

queue_sinks()
{
	local device subnet=0

	for device in offloads bare; do
		queue b "link add $device mtu 65520 type veth peer $device netns ipor-c mtu 65520"
		queue_device b $device $((++subnet)) 2
		queue_device c $device $subnet 3
	done
	queue_device c bare 2 7
	queue b "route add default via ${IP4[a]}" "route add default via ${IP6[a]}"
	queue c 'route add default via 10.2.0.2' 'route add default via 2001:db8:2::2'
}

# queue_tunnel HOST NUMBER OPTIONS LOCAL REMOTE INNER-ADDRESS
queue_tunnel()
{
	local options=${3/id N/id $2}

	queue "$1" "link add t$2 mtu 1400 type ${options/LOCAL/$4} remote $5" \
		"address add $6/24 dev t$2" "link set t$2 addrgenmode none" "link set t$2 up"
}

# Each fate gets each tunnel. This also lists them all for shapes.py.
queue_tunnels()
{
	local fate host tunnel name version options line number=0 prefix=500
	local -a to own from=([4]=${IP4[a]} [6]=${IP6[a]})

	for line in "${FATES[@]}"; do
		read -r fate host 'to[4]' 'to[6]' 'own[4]' 'own[6]' <<<"$line"
		printf '%s\n' "$fate $host ${to[4]}" "$fate $host ${to[6]}"
		prefix=$((prefix + 1))
		for tunnel in "${TUNNELS[@]}"; do
			read -r name version options <<<"${tunnel/PORT/$prefix}"
			queue_tunnel a $((++number)) "$options" "${from[version]}" "${to[version]}" \
				172.16.$number.1
			queue_tunnel "$host" $number "$options" "${own[version]:-${to[version]}}" \
				"${from[version]}" 172.16.$number.2
			queue a "route add 172.16.$number.2 dev t$number $NO_RETRIES"
			echo "$name/$fate $host 172.16.$number.2"
		done
	done >"$TMP/destinations"
}

set_offloads()
{
	local segmenting=(tso off tx-udp-segmentation off)

	on s ethtool -K gro "${segmenting[@]}"
	on s ethtool -K list "${segmenting[@]}"
	on s ethtool -K summed "${segmenting[@]}" tx off
	on a ethtool -K gro gro on rx-udp-gro-forwarding on
	on a ethtool -K list gro on rx-gro-list on
	on a ethtool -K summed gro on rx-gro-list on
	on b ethtool -K bare tx off sg off
	on c ethtool -K bare tx off
} >/dev/null

# Tunnels choose their own source ports, so c's packets need a rule too.
translate()
{
	unpack nftables
	on b nft -f - <<-EOF
		table inet shapes {
			chain in {
				type nat hook prerouting priority dstnat
				ip daddr 10.3.0.3 dnat ip to 10.2.0.7
				ip6 daddr 2001:db8:3::3 dnat ip6 to 2001:db8:2::7
			}
			chain out {
				type nat hook postrouting priority srcnat
				ip saddr 10.2.0.7 snat ip to 10.3.0.3
				ip6 saddr 2001:db8:2::7 ip6 daddr ${IP6[a]} snat ip6 to 2001:db8:3::3
			}
		}
	EOF
}

# add_surroundings DEVICE-OF-A
add_surroundings()
{
	local host UPLINK=$1

	override /proc/sys/net/core/fb_tunnels_only_for_init_net 2
	modprobe -a tun sctp vxlan ip_gre ipip ip6_tunnel
	add_host s
	add_host c
	for host in s a b c; do
		on $host sysctl -q net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 \
			net.ipv6.conf.default.accept_dad=0 "${TCP_SYSCTLS[@]}"
	done
	queue_sources
	queue_sinks
	queue_tunnels
	translate
	run_queued
	set_offloads
	one_queue a
	one_queue b
}

# send_shapes ud|rc|lane|bulk: it sets CARRIED to the packets that a sent that way, and
# TOTAL to all.
send_shapes()
{
	local host

	TOTAL=$(counter a 'tx_(ud|rc|lane)_packets')
	CARRIED=$(counter a "tx_${1/bulk/lane}_packets")
	"$SELFTESTS/lib/shapes.py" "$IPOR_TEST_DEADLINE" "$1" "${IPOR_SHAPES-}" \
		<"$TMP/destinations"
	CARRIED=$(($(counter a "tx_${1/bulk/lane}_packets") - CARRIED))
	TOTAL=$(($(counter a 'tx_(ud|rc|lane)_packets') - TOTAL))
	for host in a b c; do
		no_checksum_errors $host
	done
}

# In the default mode TCP's GSO packets take the lane, and the other shapes pass it by.
sweep_beside_a_lane()
{
	echo 'auto to auto, beside a lane'
	set_mode b auto
	set_mode a auto
	open_lane a b
	send_shapes bulk
	[[ ${IPOR_SHAPES-} ]] || expect $CARRIED -gt 100
}

# sweep MODE-OF-A MODE-OF-B TRANSPORT
sweep()
{
	echo "$1 to $2, by $3"
	set_mode b "$2"
	set_mode a "$1"
	[[ $1 != connected ]] || open_by_ping a b "$3"
	wait_for sends_by a "$3" "${IP4[b]}"
	wait_for sends_by a "$3" "${IP6[b]}"
	send_shapes "$3"
	# Neighbour discovery always goes by UD.
	expect $CARRIED -gt $((TOTAL * 9 / 10 - 10))
}

test_adapter_with_offloads()
{
	if [[ ${LAB_CONNECTX-} ]]; then
		start_subnet datagram datagram
	else
		start_subnet offload=1 datagram datagram
	fi
	add_surroundings ib0
	sweep datagram datagram ud
	sweep_beside_a_lane
	sweep connected connected lane
	sweep connected datagram rc
}

# The stack alone would cut each of the two packets into its 24 segments.
test_a_gateway_keeps_what_gro_has_merged()
{
	start_subnet connected connected
	add_surroundings ib0
	IPOR_SHAPES='two members to local' sweep connected connected lane
	expect $CARRIED -lt $((2 * 24))
}

# tc's hook comes before the link's own, so the mirror segments what the link has not seen.
test_mirror_gets_fraglists()
{
	start_subnet offload=1 datagram datagram
	add_surroundings ib0
	ip_on a link add mirror up type dummy
	on a ethtool -K mirror tx-gso-list off
	on a tc -batch - <<-EOF
		qdisc add dev ib0 clsact
		filter add dev ib0 egress matchall action mirred egress mirror dev mirror
	EOF
	IPOR_SHAPES='udp fraglist to' sweep datagram datagram ud
	expect "$(on a cat /sys/class/net/mirror/statistics/tx_packets)" -gt 0
}

# This adapter has few SGEs and no offloads. A bond segments some packets itself.
test_bond_on_a_lean_adapter()
{
	start_subnet lean=1 datagram datagram
	modprobe bonding max_bonds=0
	ip_batch a <<-EOF
		link set ib0 down
		address flush dev ib0
		link add bond0 type bond mode active-backup miimon 100
		link set ib0 master bond0
		address add ${IP4[a]}/24 dev bond0
		address add ${IP6[a]}/64 dev bond0 nodad
		link set bond0 up
	EOF
	defer ip_on a link del bond0
	wait_for has_carrier a bond0
	add_surroundings bond0
	sweep datagram datagram ud
	sweep_beside_a_lane
	# Only so does every shape take a lane at the fabric's MTU.
	connect_at_once
	sweep auto auto lane
}

run_tests "$@"
