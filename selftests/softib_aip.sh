#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# softib's model of Omni-Path's accelerated IP, under ib_ipoib.

# shellcheck source=selftests/lib/aip.sh
source "$(dirname "$0")/lib/aip.sh"

start_aip()
{
	start_aip_fabric
	add_nodes stock-datagram stock-datagram
	wait_for_hosts
}

test_unicast_of_10236_bytes()
{
	refuses 'invalid argument' modprobe softib aip=1 offload=1
	start_aip
	expect "$(link_attr a address)" =~ '^..:81:'
	by_netdevs a b "${IP4[b]}"
	by_netdevs b a "${IP6[a]}"
	exchange a b
}

# add_child HOST PKEY
add_child()
{
	add_host "$1"
	ip link add link "${DEVICE[$1]}" name child type ipoib pkey "$2"
	ip link set child netns "ipor-$1" name ib0
	link_up "$1"
	wait_for has_carrier "$1"
}

# Multicast arrives by the QP, which checks the keys that the netdev sends.
test_multicast_in_a_partition()
{
	local verbs

	start_aip_fabric
	load_stock
	add_child a 0x8001
	add_child b 0x8001
	verbs=$(port_counter b rx_ud)
	hears_group a b 239.1.2.3
	port_counter_above b rx_ud "$verbs"
	by_netdevs a b "${IP4[b]}"

	# The netdev sends with the group's Q_Key, so c refuses its own echo.
	add_child c 0x8002
	wait_for port_counter_above c rx_bad_qkey 0
}

test_frozen_port_stops_the_ring()
{
	local sent

	start_aip
	# The qdisc and the socket must hold all 400 packets. The ring takes txqueuelen.
	ip_on a link set ib0 txqueuelen 256
	tc -n ipor-a qdisc replace dev ib0 root pfifo limit 1000
	override /proc/sys/net/core/wmem_default 4000000
	random_file burst 40000
	set_port a frozen 1
	sent=$(port_counter a tx_netdev)
	on a socat -u -b 100 "OPEN:$TMP/burst" "UDP-SENDTO:${IP4[b]}:9"
	backlogged a
	expect "$(port_counter a tx_netdev)" -eq "$sent"

	set_port a frozen 0
	wait_for port_counter_above a tx_netdev $((sent + 399))
	wait_for not backlogged a
	wait_for pings a "${IP4[b]}"
}

test_unload_under_traffic()
{
	local host

	start_aip_fabric
	load_stock
	# add_nodes would want to stop the links afterwards.
	for host in a b; do
		add_host $host
		ip link set "${DEVICE[$host]}" netns "ipor-$host" name ib0
		link_up $host
	done
	wait_for_hosts
	# The ring takes that many, which the flood's socket must be able to exceed.
	ip_on a link set ib0 txqueuelen 256
	override /proc/sys/net/core/wmem_default 4000000
	flood a "${IP4[b]}"
	flood b "${IP4[a]}"
	wait_for port_counter_above a rx_netdev 500
	wait_for port_counter_above b rx_netdev 500
	# One host goes with a full ring.
	set_port a frozen 1
	wait_for backlogged a
	set_plugged a 0
	rmmod ib_ipoib
	not ip_on b link show ib0
}

run_tests "$@"
