#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IPoR on each kind of HCA that softib can be.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

# carries_every_transport: lanes between a and b, RC from a to c, UD back
carries_every_transport()
{
	wait_for sends_by a lane "${IP4[b]}"
	wait_for sends_by b lane "${IP4[a]}"
	wait_for sends_by a rc "${IP4[c]}"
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
	exchange a b
	exchange c b
}

test_opa()
{
	add_fabric opa=1
	add_nodes auto connected stock-connected
	expect "$(link_attr a mtu)" -eq 10236
	start_sm
	wait_for_hosts
	expect "$(link_attr a mtu)" -eq 2044
	wait_for sends_by a lane "${IP4[b]}"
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
	wait_for sends_by a rc "${IP4[c]}"
	wait_for sends_by a lane "${IP4[b]}"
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
	exchange a b
	exchange b c
	set_port a link down
	wait_for not has_carrier a
	talk_afresh b c
}

# RDS connects through rdma_cm, by IP address, in the first namespace only.
test_rdma_cm_finds_our_addresses()
{
	local host

	modprobe rds_rdma
	defer rmmod rds_rdma
	start_subnet
	for host in a b; do
		ip link add "rds-$host" parentdev "${DEVICE[$host]}" type ipor
		write "/proc/sys/net/ipv4/conf/rds-$host/accept_local" 1
		write "/proc/sys/net/ipv4/conf/rds-$host/arp_ignore" 1
		ip address add "${IP4[$host]}/24" dev "rds-$host"
		ip link set "rds-$host" up
	done
	wait_for ping -nq -c 1 -W 1 -I rds-a "${IP4[b]}"
	not test -d /sys/module/ib_ipoib

	timeout "$IPOR_TEST_DEADLINE" python3 -IS - "${IP4[a]}" "${IP4[b]}" <<-EOF
		import os, socket, sys
		a, b = ends = [socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET) for _ in "ab"]
		for end, address in zip(ends, sys.argv[1:]):
		    end.bind((address, 7000))
		message = os.urandom(50000)
		a.sendto(message, b.getsockname())
		assert b.recv(len(message)) == message
	EOF
	port_counter_above b rx_rc 10
	expect "$(rdma resource show cm_id link softib1/1)" =~ 'state CONNECT'
}

run_tests "$@"
