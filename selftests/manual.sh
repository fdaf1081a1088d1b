#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's commands, as they stand. Those of install.rst need more, and run
# in ib_managers.sh, ib_module.sh and install/.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/manual.sh
source "$SELFTESTS/lib/manual.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

# The pages' host has an InfiniBand adapter, mlx5_0, and RoCE on eth0.
test_usage()
{
	local page block blocks

	needs_lab
	add_fabric ports=2
	set_partitions {Default=0x7fff,One=0x1}',ipoib:ALL=full'
	start_sm
	add_node b auto
	rdma dev set softib0 name mlx5_0
	ip link add eth0 mtu 9000 up type veth peer name eth0-far mtu 9000
	defer ip link del eth0
	ip link set eth0-far up
	rdma link add rxe0 type rxe netdev eth0
	defer rdma link del rxe0

	defer ip netns del pod7
	for page in usage containers troubleshooting tuning; do
		mapfile -t blocks < <(manual_blocks $page)
		expect ${#blocks[@]} -gt 0
		for block in "${blocks[@]}"; do
			follow $page "$block"
			wait_for pings b "${IP4[a]}"
		done
	done
	counter_above b 'rx_.*_packets' 0
}

test_roce()
{
	needs_lab
	ip link add eth0 type veth peer name eth0-far mtu 9000
	defer ip link del eth0
	ip link set eth0-far up
	rdma link add rxe0 type rxe netdev eth0
	defer rdma link del rxe0

	follow roce link
	follow roce vlan
	follow roce priority
	wait_for prints 1 cat /sys/class/net/ib0/carrier
	wait_for prints 1 cat /sys/class/net/ib1/carrier
	wait_for prints 1 cat /sys/class/net/ib2/carrier
	expect "$(</sys/class/net/ib0/mtu)" -eq 4092
}

test_no_block_of_install_goes_unrun()
{
	local block blocks

	mapfile -t blocks < <(manual_blocks install)
	expect ${#blocks[@]} -gt 0
	for block in "${blocks[@]}"; do
		grep -qE "follow install $block([ ']|$)" "$SELFTESTS"/{ib_managers.sh,ib_module.sh,install/*} ||
			fail "no test follows block $block"
	done
}

run_tests "$@"
