#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IPoR where only a PCI adapter with firmware can take it. All DMA passes an IOMMU,
# at addresses that need more than 32 bits.
# kernel-args: iommu.forcedac=1
# lab-options: --connectx 4 --iommu

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 4 --iommu"'
	exit "$KSFT_SKIP"
}

test_every_transport()
{
	local host

	start_subnet connected auto stock-datagram
	# The debug kernel has no ACPI to find the IOMMU by, and checks DMA itself.
	[[ -e /sys/kernel/debug/dma-api ]] ||
		expect "$(<"/sys/class/infiniband/${DEVICE[a]}/device/iommu_group/type")" = DMA
	open_lane a b
	exchange a b 4M
	exchange b c
	echoes_every_size a b "${IP4[b]}"
	for host in a b c; do
		no_checksum_errors $host
	done
}

test_verbs_offload_ipv6()
{
	without_enhanced_ipoib a
	start_subnet datagram stock-datagram
	# With this off, b's stack checks every sum that a's adapter made.
	on b ethtool -K ib0 rx off
	# TCP sizes its packets by its rate, down to two segments in a slow guest.
	on a sysctl -q net.ipv4.tcp_min_tso_segs=16
	transfer a b "${IP6[b]}" 2M
	on a socat -u - "UDP6-SENDTO:[${IP6[b]}]:9" <<<hello
	wait_for eval "on b nstat -asz Udp6NoPorts | grep -E 'NoPorts +1 '"
	no_checksum_errors b
	expect "$(port_counter a tx_ud)" -gt $((2 * $(counter a tx_ud_packets)))
}

# By mlx5's sums 42 requests just fit 16 KiB, but those with LSO's headers do not.
test_ring_of_any_size_takes_the_longest_requests()
{
	without_enhanced_ipoib a
	start_subnet datagram stock-datagram
	one_queue a
	on a ethtool -G ib0 tx 42
	on a tee /sys/class/net/ib0/queues/tx-0/byte_queue_limits/limit_min <<<10000000 >/dev/null
	adapter a rate_mbps=1
	PYTHONPATH=$SELFTESTS/lib python3 -BS - "${IP6[b]}" "$IPOR_TEST_DEADLINE" <<-EOF
		import os, socket, sys
		from namespaces import enter
		socket.setdefaulttimeout(int(sys.argv[2]))
		enter("b")
		server = socket.create_server(("", 5000), family=socket.AF_INET6, backlog=64)
		enter("a")
		flows = [(socket.create_connection((sys.argv[1], 5000)), server.accept()[0])
		         for _ in range(64)]
		# Pieces that are not adjacent take an SGE each.
		data, file = os.urandom(16 * 512), os.memfd_create("pieces")
		os.write(file, data)
		starts, pipes = range(0, len(data), 512), [os.pipe() for _ in flows]
		for _, pipe in pipes:
		    for start in starts:
		        os.splice(file, pipe, 200, start)
		for (near, _), (pipe, _) in zip(flows, pipes):
		    assert os.splice(pipe, near.fileno(), 3200) == 3200
		for _, far in flows:
		    assert far.makefile("rb").read(3200) == b"".join(data[i:i + 200] for i in starts)
	EOF
	expect "$(counter a 'faults|tx_drop_send_error')" -eq 0
	no_checksum_errors b
}

test_lanes_on_a_lossy_cable()
{
	start_subnet auto auto
	one_queue a
	open_lane a b
	adapter b loss_ppm=5000
	wait_for eval "transfer a b ${IP4[b]} 1M && port_counter_above a rc_resent 0"
	expect "$(counter a 'conn_stalled|faults')" -eq 0
}

test_fatal_error_under_traffic()
{
	start_subnet auto auto
	one_queue a
	one_queue b
	open_lane a b
	open_lane b a
	flood a "${IP4[b]}"
	flood b "${IP4[a]}"
	flood_tcp a b
	flood_tcp b a
	keeps_counting b rx_lane_packets
	keeps_counting b tx_lane_packets
	adapter b fatal=1

	# mlx5 removes the device, and adds it again.
	wait_for not ip_on b link show ib0
	wait_for add_link b
	link_up b
	wait_for pings b "${IP4[a]}"
	open_lane a b
}

queue_pairs()
{
	rdma resource show "${DEVICE[$1]}" | grep -oP ' qp \K\d+'
}

has_more_queue_pairs()
{
	(($(queue_pairs "$1") > $2))
}

# The firmware flushes no sends on a QP that was never ready to send.
test_caller_leaves_during_firmware_commands()
{
	local idle

	add_fabric
	start_sm
	add_nodes datagram auto
	wait_for_hosts
	ip_on b neighbour replace "${IP4[a]}" dev ib0 nud noarp lladdr "$(link_attr b broadcast)"
	on b sysctl -q net.ipv4.icmp_echo_ignore_all=1
	idle=$(queue_pairs b)

	adapter b command_us=1000000
	set_mode a connected
	spawn on a ping -nq -i 0.2 -s $PAST_UD "${IP4[b]}"
	wait_for has_more_queue_pairs b "$idle"
	ip_on a link set ib0 down
	wait_for prints "" memberships a
	adapter b command_us=1000
	wait_for prints "$idle" queue_pairs b
	expect "$(counter b conn_accepted)" -eq 0
	expect "$(counter b faults)" -eq 0
}

links_of_first_adapter()
{
	udevadm settle
	ls "/sys/class/infiniband/${DEVICE[a]}/device/net"
}

test_udev_gives_the_names_of_stock()
{
	add_fabric
	start_udev
	modprobe ib_ipoib
	wait_for prints ibp0s5 links_of_first_adapter
	rmmod ib_ipoib

	unload ipor
	modprobe ipor dropin=1
	defer unload ipor
	wait_for prints ibp0s5 links_of_first_adapter
	expect "$(ethtool -i ibp0s5 | xargs)" =~ 'driver: ipor .* bus-info: 0000:00:05.0'
	write /sys/class/net/ibp0s5/create_child 0x8001
	udevadm settle
	ip link show ibp0s5.8001
}

# The benchmark measures stock on a child link when it runs between two hosts.
test_benchmark_raises_the_parent_of_an_enhanced_child()
{
	add_fabric
	start_sm
	add_nodes auto
	add_host b
	load_stock
	PYTHONPATH=$SELFTESTS/../lab/bench python3 - <<-EOF
		from contextlib import ExitStack
		import fabrics, hosts, links, plan

		port = fabrics.Port("${DEVICE[b]}", 1, hosts.Host(netns="ipor-b"))
		link = links.Link(port, plan.STOCK_DATAGRAM, "${IP4[b]}")
		with ExitStack() as cleanup:
		    links.add_stock_child(link, cleanup)
		    link.host.ip(*link.start_commands())
		    link.ping(links.Link(port, plan.AUTO, "${IP4[a]}"))
	EOF
	prints "" ip link show "${DEVICE[b]}" up
}

run_tests "$@"
