#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Small links, and many links on a port.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

# is_small HOST: one queue each way, short rings, and verbs
is_small()
{
	expect "$(on "$1" ipor show ib0)" =~ ' footprint small .*datapath verbs '
	expect "$(ip_on "$1" -d link show ib0)" =~ 'numtxqueues 1 numrxqueues 1 '
	expect "$(on "$1" ethtool -l ib0 | xargs)" =~ 'maximums: [^1-9]* Combined: 1 Current'
	expect "$(on "$1" ethtool -g ib0 | xargs)" =~ 'Current.* RX: 64 .* TX: 32 '
}

test_small_link_carries_ud_and_lanes()
{
	add_fabric
	start_sm
	add_node a auto footprint small
	add_node b auto
	add_node c auto footprint small
	wait_for_hosts
	is_small a
	expect "$(link_info a footprint) $(link_info b footprint)" = 'small null'
	exchange a b 8M
	exchange a c 8M
	counter_above a tx_lane_packets 0
	counter_above a rx_lane_packets 0

	set_mode a datagram
	refuses 'exceeds maximum' on a ethtool -G ib0 rx 128
	on a ethtool -G ib0 rx 127 tx 63
	exchange a b
	expect "$(counter a faults)" = 0
}

test_small_children()
{
	add_fabric
	start_sm
	load_dropin small_children=1
	expect "$(ipor -j show ib0 | jq '.[0].footprint')" = null
	ip link add pod link ib0 type ipoib
	write /sys/class/net/ib0/create_child 0x8001
	adopt a pod
	adopt b ib1
	wait_for_hosts
	is_small a
	exchange a b
	adopt c ib0.8001
	is_small c
}

# A lean adapter attaches 8 queue pairs to a group.
test_link_past_the_adapters_limit_waits_for_room()
{
	local i

	start_subnet lean=1 auto
	for i in {1..7}; do
		ip link add "pod$i" up parentdev "${DEVICE[a]}" type ipor footprint small
	done
	wait_for prints 7 count_running_links

	DEVICE[b]=${DEVICE[a]}
	add_node b auto footprint small
	wait_for in_state b no-resources
	expect "$(on b ipor show ib0)" =~ 'ib_attach_mcast failed'
	ip link del pod1
	wait_for has_carrier b
	talk a b
}

count_running_links()
{
	ipor show | grep -c 'state running' || true
}

run_tests "$@"
