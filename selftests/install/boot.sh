#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For a guest that has booted from the image that dracut made in cases.sh.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/../lib/ib.sh"

# Here modprobe would find stock, so only the image can have loaded IPoR.
test_links_from_the_initramfs_carry_traffic()
{
	local host

	expect "$(ls /sys/module/ipor/holders)" = ib_ipoib
	expect "$(</sys/module/ib_ipoib/parameters/recv_queue_size)" = 1024
	modprobe ib_umad
	set_partitions 'Default=0x7fff,ipoib:ALL=full'
	DEVICE[sm]=mlx5_2
	defer stop_sm sm
	start_sm
	for host in a b; do
		adopt $host "$(ls "/sys/class/infiniband/${DEVICE[$host]}/device/net")"
	done
	wait_for_hosts
	open_lane a b
	exchange a b
}

run_tests "$@"
