#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Partitions, as OpenSM hands them out.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

DEFAULT='Default=0x7fff,ipoib:ALL=full'

# start_partitions DEFINITION...: beside the default one
start_partitions()
{
	add_fabric
	set_partitions "$DEFAULT" "$@"
	start_sm
}

# add_stock_child HOST PKEY: the host's ib0. Its parent stays behind.
add_stock_child()
{
	add_host "$1"
	load_stock
	# mlx5's child receives through its parent's queues.
	[[ -z ${LAB_CONNECTX-} ]] || ip link set "${DEVICE[$1]}" up
	ip link add link "${DEVICE[$1]}" name "child-$1" type ipoib pkey "$2"
	ip link set "child-$1" netns "ipor-$1" name ib0
	defer stop_stock "$1"
	link_up "$1"
}

# Hosts a and c have links on one port, which the SA knows as one member.
test_links_of_a_port_share_a_group()
{
	DEVICE[c]=${DEVICE[a]}
	start_subnet auto auto auto
	ip_on a address add 239.1.2.3/32 dev ib0 autojoin
	hears_group b c 239.1.2.3
	wait_for prints 0 count_memberships c f01:203
	hears_group b a 239.1.2.3

	hears_group a c 239.1.2.4
	ip_on c address add 239.1.2.3/32 dev ib0 autojoin
	hears_group b c 239.1.2.3
	ip_on a link del ib0
	hears_group b c 239.1.2.3
}

# count_memberships HOST REGEX: of the groups that its link listens to
count_memberships()
{
	on "$1" ipor show | grep -c "$2 *member" || true
}

test_two_partitions()
{
	without_enhanced_ipoib b
	start_partitions 'One=0x1,ipoib:ALL=full' 'Two=0x2,ipoib:ALL=full'
	add_node a connected pkey 0x8001
	add_stock_child b 0x8001
	add_node c auto pkey 0x8002
	wait_for has_carrier c
	talk a b
	open_by_ping a b rc

	# Knowing the address is no help either.
	ip_on c neighbour add "${IP4[a]}" lladdr "$(link_attr a address)" dev ib0
	unreachable c "${IP4[a]}"
	unreachable a "${IP4[c]}"
	port_counter_above a rx_bad_pkey 0

	ip_on a link del ib0
	ip_on c neighbour del "${IP4[a]}" dev ib0
	start_link a pkey 0x8002
	talk a c
}

test_membership_bit_names_no_other_partition()
{
	start_partitions 'Ten=0xa,ipoib:ALL=full'
	add_node a auto pkey 0x000a
	add_node b auto pkey 0x800a
	talk a b
	expect "$(link_attr a pkey) $(link_attr b pkey)" = '0x800a 0x800a'
	expect "$(link_info a pkey)" = "$(link_info b pkey)"
	expect "$(link_attr a broadcast)" = "$(link_attr b broadcast)"
}

test_limited_members()
{
	add_fabric
	set_partitions "$DEFAULT" \
		"Star=0x5,ipoib:$(port_guid a)=full,$(port_guid b)=limited,$(port_guid c)=limited"
	start_sm
	has_pkey b 0x0005
	add_node a auto pkey 0x8005
	add_node b auto pkey 0x8005
	add_stock_child c 0x8005
	talk a b
	talk a c
	open_lane a b
	open_lane b a
	unreachable b "${IP4[c]}"

	set_partitions "$DEFAULT" "Star=0x5,ipoib:ALL=full"
	wait_for has_pkey b 0x8005
	talk_afresh b c
}

test_pkey_comes_and_goes()
{
	start_partitions
	add_node a auto pkey 0x8003
	add_node b auto pkey 0x8003
	wait_for in_state a no-pkey
	expect "$(counter a 'joins|join_failures')" -eq 0
	expect "$(memberships a)" = ""

	set_partitions "$DEFAULT" 'Three=0x3,ipoib:ALL=full'
	talk a b
	open_lane a b

	set_partitions "$DEFAULT" "Three=0x3,ipoib:$(port_guid b)=full"
	wait_for in_state a no-pkey
	not has_carrier a

	set_partitions "$DEFAULT" 'Three=0x3,ipoib:ALL=full'
	talk_afresh a b
	open_lane a b
}

test_first_pkey_changes()
{
	start_partitions
	add_nodes auto datagram
	add_node c auto pkey 0xffff
	LINK=ib1 add_link b pkey 0xffff
	defer ip_on b link del ib1
	ip_on b address add 198.51.100.2/24 dev ib1
	ip_on c address add 198.51.100.3/24 dev ib0
	ip_on b link set ib1 addrgenmode none up
	wait_for_hosts

	# Links without a P_Key follow slot 0. The others follow their key's move.
	set_partitions "$DEFAULT" 'First=0x6,indx0,ipoib:ALL=full'
	wait_for prints 0x8006 port_attr c pkeys/0
	wait_for prints 0x8006 link_attr a pkey
	talk_afresh a b
	expect "$(link_attr c pkey)" = 0xffff
	wait_for pings b 198.51.100.3
}

# receiving_cpus HOST: those on which its ib0 takes in a ping from c
receiving_cpus()
{
	local tracing=/sys/kernel/tracing

	wait_for pings c "${IP4[$1]}"
	: >$tracing/trace
	write $tracing/events/net/napi_gro_receive_entry/filter 'len == 777'
	write $tracing/events/net/napi_gro_receive_entry/enable 1
	# A reply would be as long, and arrive on c's CPU.
	on "$1" sysctl -q net.ipv4.icmp_echo_ignore_all=1
	wait_for traced_ping "$1"
	write $tracing/events/net/napi_gro_receive_entry/enable 0
	grep -oP '\[\K\d+(?=\] .*len=777)' $tracing/trace | sort -u
}

traced_ping()
{
	pings c "${IP4[$1]}" -s $((777 - 28)) -W 0.2 || grep -q len=777 /sys/kernel/tracing/trace
}

test_links_of_a_device_receive_on_different_cpus()
{
	DEVICE[b]=${DEVICE[a]}
	start_subnet vectors=2 datagram datagram datagram
	expect "$(receiving_cpus a) $(receiving_cpus b)" = "000 001"
}

run_tests "$@"
