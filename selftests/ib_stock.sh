#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IPoR and ib_ipoib on one subnet, under OpenSM.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

BROADCAST=ff12:401b:ffff::ffff:ffff

# interoperates MODE: host a runs IPoR; b and c run stock in each of its modes.
interoperates()
{
	local host

	start_subnet "$1" stock-datagram stock-connected
	for host in b c; do
		talk a $host
		pings_at_mtu a "${IP4[$host]}" 2044
		pings_at_mtu $host "${IP6[a]}" 2044
		exchange a $host
		transfer $host a "${IP4[a]}" 256K
		transfer a $host "${IP6[$host]}" 256K
	done
	hears_group a b 239.1.1.1
	hears_group c a 239.1.1.2

	# Whatever our mode, stock in connected mode sends by RC.
	counter_above a rx_rc_packets 16
	port_counter_above c tx_rc 16
	expect "$(port_counter b tx_rc)" -eq 0
	expect "$(counter a '[rt]x_lane_packets')" -eq 0
}

test_datagram()
{
	interoperates datagram
	# Not even on the connection that c opened, which would crash it.
	expect "$(port_counter a tx_rc)" -eq 0
	expect "$(counter a conn_requests)" -eq 0
}

test_auto()
{
	interoperates auto
	send_bulk_until a c counter_above a conn_rejected_by_peer 0
	takes_no_lane a c
	expect "$(link_attr a mtu)" -eq 2044
	expect "$(port_counter a tx_rc)" -eq 0
}

test_connected()
{
	interoperates connected
	# Stock takes RC in datagram mode too, unless it runs on mlx5's own netdev.
	if [[ $(on b ethtool -i ib0) == *mlx5* ]]; then
		expect "$(port_counter b rx_rc)" -eq 0
	else
		one_queue a
		open_by_ping a b rc
		transfer a b "${IP4[b]}" 256K
		port_counter_above b rx_rc 16
	fi
	port_counter_above c rx_rc 16
	ip_on a route flush cache
	wait_for pings_at_mtu a "${IP4[c]}" 65520
	wait_for pings_at_mtu c "${IP4[a]}" 65520
	wait_for pings_at_mtu a "${IP6[c]}" 65520
}

test_lanes_only_between_ipor_hosts()
{
	local requests messages datagrams

	without_enhanced_ipoib c
	start_subnet auto auto stock-datagram
	one_queue a
	open_lane a b
	open_lane b a
	messages=$(counter a tx_lane_packets)
	datagrams=$(counter a tx_ud_packets)
	transfer a b "${IP4[b]}" 1M
	# A lane's messages are larger than the MTU: 1M would take 500 packets.
	counter_above a tx_lane_packets $((messages + 16))
	expect "$(counter a tx_ud_packets)" -lt $((datagrams + 100))
	transfer b a "${IP6[a]}" 1M

	# The lanes to b must not add requests while c's are counted.
	ip_on b link set ib0 down
	wait_for sends_by a ud "${IP4[c]}"
	send_bulk_until a c counter_above a conn_rejected_by_peer 0
	transfer a c "${IP4[c]}" 256K
	requests=$(counter a conn_rejected_by_peer)
	ip_on a neighbour flush all
	exchange a c 4M
	expect "$(counter a conn_rejected_by_peer)" -eq "$requests"
	expect "$(port_counter c rx_rc)" -eq 0
}

test_memberships()
{
	start_subnet auto stock-datagram
	wait_for is_member a $BROADCAST
	wait_for is_member a ff12:401b:ffff::1
	wait_for is_member a ff12:601b:ffff::1:ff00:1

	# Sending alone makes a send-only full member, as with stock.
	hears_group a b 239.1.2.3
	expect "$(memberships a)" =~ 'ff12:401b:ffff::f01:203 0x8'

	spawn on a socat -u UDP4-RECV:6001,ip-add-membership=239.1.2.4:ib0 /dev/null
	wait_for is_member a ff12:401b:ffff::f01:204
	stop $!
	wait_for not is_member a ff12:401b:ffff::f01:204

	ip_on a link set ib0 down
	wait_for prints "" memberships a
	is_member b $BROADCAST
}

test_group_record_is_obeyed()
{
	# mlx5 gives an enhanced link's QP the default Q_Key, whatever the group's.
	without_enhanced_ipoib b
	add_fabric
	set_partitions 'Default=0x7fff,ipoib,mtu=5,sl=3,Q_Key=0x1234,TClass=32:ALL=full'
	start_sm
	add_nodes auto stock-datagram
	wait_for_hosts
	expect "$(link_attr a mtu)" -eq 4092
	pings_at_mtu a "${IP4[b]}" 4092
	wait_for pings_at_mtu b "${IP6[a]}" 4092
	expect "$(port_counter b rx_bad_qkey)" -eq 0
}

test_shares_a_port_with_stock()
{
	DEVICE[c]=${DEVICE[a]}
	start_subnet connected auto stock-connected
	talk a c
	talk b c
	exchange a c

	LINK=ib1 add_link a
	defer remove_link ib1 -n ipor-a
	ip_on a address add 198.51.100.1/24 dev ib1
	ip_on a link set ib1 up
	ip_on c address add 198.51.100.3/24 dev ib0
	wait_for pings a 198.51.100.3
	wait_for pings a "${IP4[c]}"

	# The port's memberships are shared, so ours must not take stock's along.
	ip_on a link del ib1
	ip_on a link del ib0
	talk_afresh b c
}

# ib_ipoib takes any InfiniBand netdev's private area for its own.
test_stock_refuses_us_as_a_parent()
{
	start_subnet auto stock-datagram
	refuses 'invalid argument' ip_on a link add child link ib0 type ipoib pkey 0x8001
	wait_for pings a "${IP4[b]}"
}

run_tests "$@"
