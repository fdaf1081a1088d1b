#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IPoR on each kind of HCA that softib can be.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

# carries_every_transport: lanes between a and b, RC from a to c, UD back
carries_every_transport()
{
	open_lane a b
	open_lane b a
	open_by_ping a c rc
	wait_for sends_by c ud "${IP4[a]}"
	exchange a b
	exchange a c
	exchange b c
	hears_group a c 239.1.1.1
}

test_lean()
{
	start_subnet lean=1 connected auto datagram
	carries_every_transport
	# Four SGEs cannot receive 64 KiB, and the MTU must not promise it.
	set_mode c connected
	wait_for pings_at_mtu a "${IP4[c]}" "$(link_attr a mtu)"
}

# Stock's connected mode needs more SGEs than there are, so it refuses RC.
test_lean_beside_stock()
{
	start_subnet lean=1 connected stock-datagram auto
	exchange a b 4M
	exchange c b 4M
}

test_opa()
{
	add_fabric opa=1
	add_nodes auto connected stock-connected
	expect "$(link_attr a mtu)" -eq 10236
	start_sm
	wait_for_hosts
	expect "$(link_attr a mtu)" -eq 2044
	open_lane a b
	exchange a b
	exchange a c
	wait_for pings_at_mtu b "${IP4[c]}" 65520
}

test_offload()
{
	start_subnet offload=1 datagram datagram stock-datagram
	# With this off, b's stack checks every sum that a's HCA made.
	on b ethtool -K ib0 rx off
	transfer a b "${IP4[b]}"
	transfer a b "${IP6[b]}"
	hears_group a b 239.1.1.1
	port_counter_above a tx_lso 0
	port_counter_above a tx_csum 0
	no_checksum_errors b
	exchange a c
	no_checksum_errors a
	no_checksum_errors c
}

# RC has no offloads, so what the stack left undone must be done in software.
test_offload_with_connections()
{
	start_subnet offload=1 connected auto stock-connected
	open_by_ping a c rc
	open_lane a b
	exchange a b
	exchange a c
	exchange b c
	no_checksum_errors c
}

test_second_port()
{
	DEVICE[b]=${DEVICE[a]}
	PORT[b]=2
	start_subnet ports=2 vectors=1 auto connected stock-connected
	open_lane a b
	open_lane b a
	exchange a b
	exchange b c
	set_port a link down
	wait_for not has_carrier a
	talk_afresh b c
}

run_tests "$@"
