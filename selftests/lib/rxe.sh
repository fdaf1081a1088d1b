# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A RoCE fabric. Host a gets the device rxe_a on the veth "roce-a", whose far
# end, "roce-a-sw", is a port of the bridge "roce-sw". It all stays in the
# initial namespace, where rxe has its sockets and routes.

# add_rxe_switch [MTU]
add_rxe_switch()
{
	UNDERLAY_MTU=${1:-9000}
	defer remove_link roce-sw
	ip -batch - <<-EOF
		link add roce-sw type bridge mcast_snooping 0
		link set roce-sw arp off addrgenmode none
		link set roce-sw up
	EOF
}

add_rxe_port()
{
	local netdev=roce-$1

	ip link add "$netdev" mtu "$UNDERLAY_MTU" type veth \
		peer name "$netdev-sw" mtu "$UNDERLAY_MTU"
	defer remove_link "$netdev"
	write "/proc/sys/net/ipv6/conf/$netdev-sw/disable_ipv6" 1
	write "/proc/sys/net/ipv6/conf/$netdev/accept_dad" 0
	# Every port's peers are addresses of this same namespace.
	write "/proc/sys/net/ipv4/conf/$netdev/accept_local" 1
	write "/proc/sys/net/ipv4/conf/$netdev/arp_ignore" 1
	write "/proc/sys/net/ipv4/conf/$netdev/rp_filter" 0
	ip -batch - <<-EOF
		link set $netdev-sw master roce-sw arp off up
		link set $netdev up
	EOF
	add_rxe_device "$1"
}

add_rxe_device()
{
	rdma link add "rxe_$1" type rxe netdev "roce-$1"
	defer remove_rxe_device "$1"
}

# A device that has lost its netdev goes by itself, in the background.
remove_rxe_device()
(
	rdma link del "rxe_$1" || wait_for test ! -e "/sys/class/infiniband/rxe_$1"
)

# impair HOST NETEM-OPTION...: what the switch does to packets on their way to it
impair()
{
	tc qdisc replace dev "roce-$1-sw" root netem "${@:2}"
}

mend()
{
	tc qdisc del dev "roce-$1-sw" root
}

# The switch marks what a sends to b. A packet takes the mark if it can, and arrives anyway.
passes_congestion_marks_on()
{
	wait_for pings a "${IP4[b]}" -Q 2
	wait_for pings a "${IP6[b]}" -Q 2
	expect "$(snmp b IpExtInCEPkts) $(snmp b Ip6InCEPkts)" = '0 0'

	impair b loss 100% ecn
	pings a "${IP4[b]}"
	pings a "${IP4[b]}" -Q 2
	pings a "${IP6[b]}" -Q 2 -s 1000
	expect "$(snmp b IpExtInCEPkts) $(snmp b Ip6InCEPkts)" = '1 1'
}

# cable HOST up|down
cable()
{
	ip link set "roce-$1-sw" "$2"
}

# drop_cm_messages HOST: the switch discards what is sent to its QP 1.
drop_cm_messages()
{
	# The destination QP follows the IPv6 and UDP headers and 4 bytes of the BTH.
	tc qdisc add dev "roce-$1-sw" clsact
	tc filter add dev "roce-$1-sw" egress protocol ipv6 u32 \
		match ip6 dport 4791 0xffff match u32 1 0xffffff at 52 action drop
}
