#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the host's own handling of the underlay does to a RoCE link.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

underlay_dropped()
{
	[[ $(tc -s qdisc show dev roce-a) != *"(dropped 0,"* ]]
}

# rxe in Linux 6.12 fails the send, and with it the queue pair.
test_local_drop_keeps_the_carrier()
{
	local changes

	needs_rxe
	start_hosts datagram datagram
	changes=$(link_attr a carrier_changes)

	tc qdisc add dev roce-a root netem limit 1 delay 200ms
	flood a "${IP4[b]}"
	wait_for underlay_dropped
	stop $!
	tc qdisc del dev roce-a root

	wait_for pings a "${IP4[b]}"
	transfer a b "${IP4[b]}" 256K
	expect "$(counter a faults)" = 0
	expect "$(link_attr a carrier_changes)" = "$changes"
}

# switch_counts PORT MATCH...: a filter there, for RoCE's packets that u32 matches so
switch_counts()
{
	tc filter add dev "roce-$1-sw" ingress pref 1 protocol ipv6 u32 \
		match ip6 dport 4791 0xffff "${@:2}" action pass
}

# counted PORT: the packets that each of those filters has matched
counted()
{
	tc -s filter show dev "roce-$1-sw" ingress | grep -oP 'Sent \d+ bytes \K\d+' | xargs
}

# Datagrams, groups, lanes and their handshakes and acknowledgments all need the priority.
test_every_packet_has_the_traffic_class()
{
	local host

	needs_rxe
	add_ports a b
	for host in a b; do
		tc qdisc add dev roce-$host-sw clsact
		switch_counts $host match ip6 priority 106 0xff
		switch_counts $host
		start_link $host tclass 106 sl 3
	done
	wait_for pings a "${IP4[b]}"
	open_lane a b
	expect "$(counted a), $(counted b)" =~ '^[1-9][0-9]* 0, [1-9][0-9]* 0$'
	expect "$(ip_on a -d link show ib0)" =~ ' tclass 106 sl 3 '
	prints '[106,3,[3]]' eval "on a ipor -j show ib0 |
		jq -c '.[0] | [.tclass, .sl, ([.groups[].sl, .peers[].sl] | unique)]'"
}

# An adapter puts the SL in the VLAN tag, and rxe does not. So this looks at the path in
# the CM's request, from which both ends set their queue pairs up.
test_lanes_have_the_service_level()
{
	local request=(match u16 0x10 0xffff at 84)

	needs_rxe
	add_ports a b
	tc qdisc add dev roce-a-sw clsact
	switch_counts a "${request[@]}" match u8 0x30 0xf0 at 186
	switch_counts a "${request[@]}"
	start_link a sl 3
	start_link b
	open_lane a b
	expect "$(counted a)" =~ '^[1-9][0-9]* 0$'
}

test_congestion_marks_reach_the_packet()
{
	needs_rxe
	add_ports a b
	start_link a tclass 2
	start_link b
	passes_congestion_marks_on
}

state_is()
{
	[[ $(ip_on a -d link show ib0) == *" state $1 "* ]]
}

test_follows_the_link_local_address()
{
	local address

	needs_rxe
	start_hosts datagram datagram
	address=$(ip -j address show roce-a scope link | jq -r '.[0].addr_info[0].local')

	ip address del "$address/64" dev roce-a
	wait_for state_is no-address
	ip address add "$address/64" dev roce-a
	wait_for pings a "${IP4[b]}"
}

test_link_cannot_become_a_slave_of_its_underlay()
{
	needs_rxe
	modprobe bonding max_bonds=0
	ip link add bond0 up type bond mode active-backup
	defer ip link del bond0
	rdma link add rxe_bond type rxe netdev bond0
	defer rdma link del rxe_bond
	wait_for ip link add over parentdev rxe_bond type ipor
	not ip link set over master bond0
	ethtool bond0
}

# add_rxe_bridge NAME: a bridge with an RDMA device
add_rxe_bridge()
{
	ip link add "$1" up type bridge
	defer ip link del "$1"
	rdma link add "rxe_$1" type rxe netdev "$1"
	defer rdma link del "rxe_$1"
}

add_tunnel_over_a_link()
{
	needs_rxe
	add_rxe_bridge br0
	wait_for ip link add over up link br0 type ipor
	ip link add vx0 up type vxlan id 1 dev over remote 192.0.2.2 dstport 4789
}

# Asking for the speed would go round the loop until the stack overflowed.
test_loop_through_a_tunnel_is_refused()
{
	add_tunnel_over_a_link
	refuses 'underlay cannot run over' ip link set vx0 master br0
	ip link add vx0.5 link vx0 type vlan id 5
	refuses 'underlay cannot run over' ip link set vx0.5 master br0
	ethtool br0
}

# A chain of links would be as deep as its maker liked.
test_link_over_a_link_is_refused()
{
	add_tunnel_over_a_link
	add_rxe_bridge br1
	ip link set vx0 master br1
	refuses 'underlay cannot run over' ip link add further link br1 type ipor

	ip link set vx0 nomaster
	ip link add further link br1 type ipor
	refuses 'underlay cannot run over' ip link set vx0 master br1
}

gid_netdevs()
{
	cat /sys/class/infiniband/rxe_br0/ports/1/gid_attrs/ndevs/{0..7} 2>/dev/null || true
}

has_gid_for()
{
	[[ $(gid_netdevs) == *"$1"* ]]
}

# ib_core makes GIDs for a port's upper devices whenever the port gains a lower one.
# Before 5.18 Linux frees a batch of netdevs in order, and waits for each one's users.
test_deleted_in_one_batch_with_its_underlay()
{
	needs_rxe
	add_ports a
	ip link set roce-a group 7
	ip link add ib9 group 7 link roce-a type ipor
	ip link del group 7
	not ip link show ib9
}

test_link_takes_no_gid_of_its_port()
{
	needs_rxe
	add_rxe_bridge br0
	wait_for ip link add over up link br0 type ipor
	ip address add 192.0.2.1/24 dev over
	ip link add port0 up master br0 type veth peer port1
	defer ip link del port0
	ip link add witness link br0 up type macvlan
	ip address add 198.51.100.1/24 dev witness
	wait_for has_gid_for witness
	not has_gid_for over
}

# add_vlan PORT ID
add_vlan()
{
	ip link add "roce-$1.$2" link "roce-$1" type vlan id "$2"
	write "/proc/sys/net/ipv6/conf/roce-$1.$2/accept_dad" 0
	ip link set "roce-$1.$2" up
}

# start_link_over HOST NETDEV
start_link_over()
{
	wait_for ip link add ib0 netns "ipor-$1" link "$2" type ipor
	link_up "$1"
	wait_for has_carrier "$1"
}

# Hosts a and c are in VLAN 10. Host b has c's port and GID, in another VLAN or in none.
keeps_b_apart()
{
	add_vlan a 10
	add_vlan b 10
	add_host c
	start_link_over a roce-a.10
	start_link_over b "$1"
	start_link_over c roce-b.10
	open_lane a c

	unreachable a "${IP4[b]}"
	expect "$(counter b rx_ud_packets)" = 0
	wait_for counter_above b rx_drop_foreign 0

	ip_on a neighbour replace "${IP4[b]}" dev ib0 lladdr "$(link_attr b address)"
	unreachable a "${IP4[b]}"
	# No bulk can flow to b, so only this mode asks it for a connection.
	set_mode a connected
	not pings a "${IP4[b]}" -s $PAST_UD -W 0.5
	wait_for counter_above b conn_refused 0
	expect "$(counter b 'rx_(ud|rc|lane)_packets')" = 0
}

test_vlans_hear_nothing_of_each_other()
{
	needs_rxe
	add_ports a b
	add_vlan b 20
	keeps_b_apart roce-b.20
}

test_untagged_link_hears_no_vlan()
{
	needs_rxe
	add_ports a b
	keeps_b_apart roce-b
}

run_tests "$@"
