#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Links work on a host that has no IPv6.
# kernel-args: ipv6.disable=1

# shellcheck source=selftests/lib/nfs.sh
source "$(dirname "$0")/lib/nfs.sh"

needs_no_ipv6()
{
	modprobe ipor
	[[ ! -e /proc/sys/net/ipv6 ]] || skip "needs ipv6.disable=1"
}

link_up()
{
	ip_batch "$1" <<-EOF
		address add ${IP4[$1]}/24 dev ib0
		link set ib0 up
	EOF
}

# Hosts a and b share a port, which has the address 198.51.100.1.
add_ipv4_port()
{
	needs_rxe
	ip link add roce-a up mtu 9000 type veth peer roce-a-sw mtu 9000
	defer ip link del roce-a
	ip -batch - <<-EOF
		link set roce-a-sw up
		address add 198.51.100.1/24 dev roce-a
	EOF
	add_rxe_device a
	DEVICE[a]=rxe_a DEVICE[b]=rxe_a
	add_host a
	add_host b
}

test_roce_refuses_ipv6_addresses()
{
	needs_no_ipv6
	add_ipv4_port
	refuses 'IPv6 is disabled' add_link a
	refuses 'IPv6 is disabled' add_link a local fe80::1
	refuses 'IPv6 is disabled' add_link a sa fe80::1
}

test_roce_over_ipv4()
{
	needs_no_ipv6
	add_ipv4_port
	start_link a local 198.51.100.1
	start_link b local 198.51.100.1
	open_lane a b
}

test_infiniband()
{
	needs_no_ipv6
	start_subnet auto auto stock-datagram
	open_lane a b
	wait_for sends_by a ud "${IP4[c]}"
}

# cm_received HOST rej|rep
cm_received()
{
	(($(port_attr "$1" "cm_rx_msgs/$2")))
}

# A remote host chooses the addresses in its request, and rdma_cm looks up their route.
test_rdma_cm_request_with_ipv6_addresses()
{
	local request=("$SELFTESTS/lib/rdma_cm_request.py" "${DEVICE[a]}" "${DEVICE[b]}" 20049)

	needs_no_ipv6
	start_nfs_server
	"${request[@]}" "${IP6[a]}" "${IP6[b]}"
	wait_for cm_received a rej
	"${request[@]}" "${IP4[a]}" "${IP4[b]}"
	wait_for cm_received a rep
}

run_tests "$@"
