#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# dropin=1: IPoR behind ib_ipoib's names, sysfs files and link kind.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

NET=/sys/class/net

# What tools can see of each link of ib_ipoib's kind, less the QPN
describe_links()
{
	local link file

	for link in $(ip -j link show type ipoib | jq -r '.[].ifname // empty' | sort); do
		ip -d -j link show "$link" | jq -c '.[] |
			[.ifname, .link, .linkinfo, .address[12:], .broadcast, .parentdev]'
		for file in type dev_port dev_id mode pkey umcast parent {create,delete}_child; do
			echo "$file $(stat -c %a "$NET/$link/$file") $(cat "$NET/$link/$file")"
		done 2>/dev/null || true
	done
}

make_children()
{
	write $NET/ib0/create_child 0x8001
	write $NET/ib1/create_child 2
	write $NET/ib1/mode connected
	write $NET/ib2/umcast 1
}

test_looks_like_stock()
{
	# An emulated ConnectX has one port.
	if [[ ${LAB_CONNECTX-} ]]; then
		without_enhanced_ipoib b
		add_fabric
	else
		add_fabric hcas=2 ports=2
	fi
	modprobe ib_ipoib
	make_children
	describe_links >"$TMP/stock"
	expect "$(grep -c '"ipoib"' "$TMP/stock")" = 6
	rmmod ib_ipoib

	load_dropin
	make_children
	describe_links | diff "$TMP/stock" -
	expect "$(ethtool -i ib0)" =~ 'driver: ipor'
}

test_refused_beside_stock()
{
	add_fabric
	modprobe -r ipor
	modprobe ib_ipoib
	refuses busy modprobe ipor dropin=1
	expect "$(dmesg)" =~ 'ipor: ib_ipoib is loaded'
	rmmod ib_ipoib

	load_dropin
	modprobe ib_ipoib || true
	not test -e /sys/module/ib_ipoib
	expect "$(ethtool -i ib0)" =~ 'driver: ipor'
}

test_children_carry_traffic_while_parents_are_down()
{
	without_enhanced_ipoib b
	add_fabric
	set_partitions 'Default=0x7fff,ipoib:ALL=full' 'one=0x1,ipoib:ALL=full'
	start_sm
	load_dropin
	write $NET/ib0/create_child 0x8001
	ip link add child link ib1 type ipoib pkey 1 mode connected
	adopt a ib0.8001
	adopt b child
	wait_for_hosts
	exchange a b 256K
	expect "$(link_attr b mtu)" = 65520

	write $NET/ib0/delete_child 0x8001
	not ip_on a link show ib0
}

test_children_follow_their_parent()
{
	add_fabric
	start_sm
	load_dropin
	ip link add child link ib0 type ipoib
	adopt a child
	adopt b ib1
	wait_for_hosts
	ip link set ib0 up
	ip link set ib0 down
	in_dropin_state a down
	ip link set ib0 up
	wait_for pings b "${IP4[a]}"

	# The core closes both in one batch.
	set_plugged a 0
	not ip_on a link show ib0
}

in_dropin_state()
{
	[[ $(on "$1" ipor show ib0) == *" state $2 "* ]]
}

test_alias_guid()
{
	local address

	add_fabric sriov=1
	start_sm
	load_dropin
	address=$(cut -c-36 $NET/ib0/address)02:00:00:00:00:00:00:07
	ip link set ib0 address "$address"
	adopt a ib0
	adopt b ib1
	wait_for in_dropin_state a no-address

	"$SELFTESTS/lib/set_alias_guid.py" "${DEVICE[a]}" "$(port_attr a lid)" \
		"$(port_attr a sm_lid)" 0x0200000000000007
	talk a b
	open_lane b a
	expect "$(link_attr a address)" = "$address"
	expect "$(on b ipor show)" =~ ' fe80::200:0:0:7 '
}

test_only_the_host_sets_guids()
{
	local container address

	add_fabric sriov=1
	load_dropin
	ip link add own parentdev "${DEVICE[a]}" type ipor
	refuses 'not supported' ip link set own vf 0 state enable
	address=$(cut -c-36 $NET/own/address)02:00:00:00:00:00:00:07
	refuses 'not supported' ip link set own address "$address"

	spawn unshare -Urn sleep infinity
	container=$!
	wait_for grep -qx sleep /proc/$container/comm
	address=$(cut -c-36 $NET/ib0/address)02:00:00:00:00:00:00:07
	ip link set ib0 netns $container
	refuses 'not permitted' nsenter -t $container -U -n ip link set ib0 vf 0 state enable
	refuses 'not permitted' nsenter -t $container -U -n ip link set ib0 address "$address"
}

test_bad_children()
{
	local pkey

	add_fabric
	load_dropin
	for pkey in 0 0x8000 0x10000 -1 word '1 2'; do
		refuses invalid write $NET/ib0/create_child "$pkey"
	done
	write $NET/ib0/create_child 0x8001
	refuses 'not unique' write $NET/ib0/create_child 1
	refuses 'not unique' write $NET/ib0/create_child 0x7fff
	refuses 'no such device' write $NET/ib0/delete_child 2
	refuses invalid write $NET/ib0/umcast word
	refuses 'first ipoib link' ip link add x type ipoib
	refuses 'first ipoib link' ip link add x link lo type ipoib
	refuses 'first ipoib link' ip link add x link ib0.8001 type ipoib
	refuses 'are invalid' ip link add x link ib0 type ipoib pkey 0x8000
	refuses 'cannot change' ip link set ib0.8001 type ipoib pkey 2
	expect "$(ip -o link show type ipoib | wc -l)" = 5

	ip link set ib0.8001 broadcast "$(<$NET/ib0/broadcast)"
	expect "$(<$NET/ib0.8001/pkey)" = 0x8001
	ip link del ib0.8001
	refuses 'no such device' write $NET/ib0/delete_child 1
	ip link del ib0
	ip link show ib0
}

test_a_container_gives_the_link_back()
{
	local container

	add_fabric
	load_dropin
	spawn unshare -Urn sleep infinity
	container=$!
	wait_for grep -qx sleep /proc/$container/comm
	ip link set ib0 netns $container
	refuses administrator nsenter -t $container -U -n ip link add x link ib0 type ipoib
	stop $container
	wait_for ip link show ib0
}

test_links_follow_devices()
{
	add_fabric
	load_dropin
	write $NET/ib0/create_child 1
	ip link add child link ib0 type ipoib
	set_plugged a 0
	expect "$(ip -o link show type ipoib | wc -l)" = 3
	set_plugged a 1
	expect "$(ls "/sys/class/infiniband/${DEVICE[a]}/device/net")" = ib0
}

test_keep_lanes()
{
	add_fabric
	start_sm
	load_dropin keep_lanes=1
	adopt b ib1
	adopt a ib0
	wait_for_hosts
	set_mode a datagram
	ip_on b link set ib0 type ipoib mode datagram
	open_lane a b
	expect "$(link_attr a mode)" = datagram

	write /sys/module/ipor/parameters/keep_lanes 0
	set_mode a datagram
	wait_for not holds_qps a 'type RC'
	takes_no_lane a b
}

test_umcast_leaves_a_joined_group_alone()
{
	local groups

	add_fabric
	start_sm
	load_dropin
	ip link add other link ib0 type ipoib
	adopt b other
	adopt a ib0
	ip_on a link set ib0 type ipoib umcast 1
	wait_for_hosts
	ip_on b address add 239.1.2.3/32 dev ib0 autojoin
	wait_for is_member a ff12:401b:ffff::f01:203

	ip_on a address add 239.1.2.3/32 dev ib0 autojoin
	ip_on a address add 239.1.2.4/32 dev ib0 autojoin
	wait_for is_member a ff12:401b:ffff::f01:204
	groups=$(on a ipor show)
	expect "$groups" =~ f01:204
	expect "$(grep -c 'f01:203 *member' <<<"$groups")" = 0
}

run_tests "$@"
