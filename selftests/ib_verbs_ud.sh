#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# UD by verbs: the queue pairs that send, and the receive buffers.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

# sending_qpns HOST: those of its UD queue pairs that are not in its address
sending_qpns()
{
	local own

	own=$(link_attr "$1" address)
	own=${own//:/}
	rdma resource show qp link "${DEVICE[$1]}/1" type UD |
		sed -nE 's/.* lqpn ([0-9]+) .*ipor.*/\1/p' | grep -vx $((16#${own:2:6}))
}

# aim_at QPN: b sends a's packets there, as a host does that learns source QPNs.
aim_at()
{
	local address

	address=$(link_attr a address)
	printf -v address '00:%02x:%02x:%02x:%s' $(($1 >> 16)) $(($1 >> 8 & 255)) $(($1 & 255)) \
		"${address:12}"
	ip_on b neighbour replace "${IP4[a]}" dev ib0 nud permanent lladdr "$address"
}

# The port of a has a buffer for each of 31 fragments that b sends at once.
takes_a_burst()
{
	local missed

	missed=$(port_counter a rx_no_buffer)
	pings b "${IP4[a]}" -s 62000 -W 0.5 && (($(port_counter a rx_no_buffer) == missed))
}

has_sending_qps()
{
	(($(sending_qpns a | wc -l) == $1))
}

# Host a has more queues for sending than for receiving.
start_with_three_senders()
{
	add_fabric
	start_sm
	modprobe ipor
	add_host a
	ip link add ib0 netns ipor-a numtxqueues 3 numrxqueues 2 parentdev "${DEVICE[a]}" \
		type ipor mode datagram
	link_up a
	add_node b datagram
	wait_for_hosts
}

test_replies_to_a_source_qpn_arrive()
{
	local qpn ring

	start_with_three_senders
	# RPS warns of a packet from a queue that does not receive.
	on a tee /sys/class/net/ib0/queues/rx-0/rps_cpus <<<1 >/dev/null
	for ring in 256 64; do
		on a ethtool -G ib0 tx $ring
		wait_for has_sending_qps 3
		for qpn in $(sending_qpns a); do
			aim_at "$qpn"
			wait_for pings b "${IP4[a]}"
			wait_for takes_a_burst
		done
		transfer b a "${IP4[a]}" 1M
	done

	# The rings go while packets arrive on them.
	flood b "${IP4[a]}"
	wait_for counter_above a rx_ud_packets $(($(counter a rx_ud_packets) + 100))
	on a ethtool -G ib0 tx 128
	wait_for has_sending_qps 3
	aim_at "$(sending_qpns a | tail -n 1)"
	wait_for counter_above a rx_ud_packets $(($(counter a rx_ud_packets) + 100))
	expect "$(counter a faults)" -eq 0
	ip_on a link del ib0
}

b_knows_a()
{
	[[ $(ip_on b neighbour show "${IP4[a]}") == *lladdr* ]]
}

# A link announces itself three times when it starts, so those cannot pass this.
test_new_source_qpns_are_announced()
{
	local ring

	start_subnet datagram datagram
	on b sysctl -q net.ipv4.conf.ib0.arp_accept=1
	ip_on a neighbour flush all
	for ring in 16 32 64 128; do
		ip_on b neighbour flush all
		on a ethtool -G ib0 tx $ring
		wait_for b_knows_a
	done
}

test_failed_cqs_are_replaced()
{
	local address first second

	start_subnet auto auto stock-datagram
	address=$(link_attr a address)
	read -r first second <<<"$(cqs a | xargs)"
	on a ethtool -G ib0 tx 100 rx 200
	queue_per_cpu a
	spawn on a taskset -c 1 ping -nq -i 0.1 "${IP4[c]}"
	start_stream b a "${IP4[a]}"

	fail_cq a "$second"
	talk a c
	expect "$(link_attr a address)" = "$address"

	# The queue pair in the address goes with queue 0's CQ.
	fail_cq a "$first"
	talk a c
	finish_stream
	wait_for eval "transfer b a ${IP4[a]} && counter_above a rx_lane_packets $(counter a rx_lane_packets)"
	expect "$(counter a faults)" -eq 2
	expect "$(on a ethtool -g ib0 | xargs)" =~ 'Current.* RX: 200 .* TX: 100 '
}

# Host b's NAPI runs five times a second, and then finds more than its budget.
start_with_a_late_receiver()
{
	start_subnet datagram datagram
	on b tee /sys/class/net/ib0/gro_flush_timeout <<<200000000 >/dev/null
	on b tee /sys/class/net/ib0/napi_defer_hard_irqs <<<100 >/dev/null
}

test_one_flow_that_overloads_a_queue_stays_in_order()
{
	start_with_a_late_receiver
	# What is in flight fits the ring and the socket, so nothing is lost.
	on a sysctl -q net.ipv4.tcp_wmem='4096 700000 700000'
	on b sysctl -q net.ipv4.tcp_rmem='4096 8000000 8000000'
	transfer a b "${IP4[b]}" 3M
	expect "$(on b nstat -asz TcpExtTCPOFOQueue)" =~ 'OFOQueue +0 '
}

test_flows_that_overload_a_queue_stay_in_order()
{
	start_with_a_late_receiver
	spawn on a "$SELFTESTS/lib/ordered_flows.py" send "${IP4[b]}" 8
	on b timeout $((3 * IPOR_TEST_DEADLINE)) "$SELFTESTS/lib/ordered_flows.py" receive 2000
	ip_on b link del ib0
}

run_tests "$@"
