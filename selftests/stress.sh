#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Links, devices and the module change or go away under traffic.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"
# shellcheck source=selftests/lib/stress.sh
source "$SELFTESTS/lib/stress.sh"

start_load()
{
	start_hosts connected auto datagram
	load_every_transport
}

# soon COMMAND...: it returns, rather than hangs.
soon()
{
	timeout "$IPOR_TEST_DEADLINE" "$@"
}

test_device_removal()
{
	needs_rxe
	start_load
	soon rdma link del rxe_a
	not ip_on a link show ib0
	add_rxe_device a
	start_link a
	recovers
}

test_underlay_removal()
{
	needs_rxe
	start_load
	soon ip link del roce-a
	wait_for not ip_on a link show ib0
	wait_for pings b "${IP4[c]}"
}

test_module_unload()
{
	local host

	start_load
	spawn on a sh -c 'while echo connected >/sys/class/net/ib0/mode; do :; done'
	soon rmmod ipor
	for host in a b c; do
		not ip_on $host link show ib0
		start_link $host
	done
	recovers
}

# The ring that the flood arrives on changes its size in place.
test_resizing_under_a_flood()
{
	local size changes

	start_hosts datagram datagram
	changes=$(link_attr a carrier_changes)
	flood b "${IP4[a]}"
	flood b "${IP4[a]}"
	wait_for counter_above a rx_ud_packets 100
	for size in {100..220}; do
		on a ethtool -G ib0 rx "$size"
	done
	wait_for pings a "${IP4[b]}"
	keeps_counting a rx_ud_packets
	expect "$(link_attr a carrier_changes)" = "$changes"
	expect "$(counter a faults)" = 0
}

test_down_with_the_fabric_cut()
{
	needs_rxe
	start_load
	impair b loss 100%
	impair c loss 100%
	unreachable a "${IP4[b]}"
	soon ip -n ipor-a link set ib0 down
	mend b
	mend c
	link_up a
	recovers
}

test_frozen_peer_holds_up_no_other()
{
	needs_rxe
	start_hosts connected auto auto
	one_queue a
	open_by_ping a b lane
	open_by_ping a c lane
	impair c loss 100%
	backlog pass "${IP4[c]}" "${IP4[b]}"
	flood a "${IP4[c]}"
	transfer a b "${IP4[b]}" 1M
	mend c
	stop $!
	wait_for pings a "${IP4[c]}"
}

queues_are_empty()
{
	[[ $(on a tc -s qdisc show dev ib0) != *backlog\ [1-9]* ]] &&
		prints 0 on a sh -c 'sort -u /sys/class/net/ib0/queues/tx-*/byte_queue_limits/inflight'
}

# Nothing but completions may be needed to wake a queue, so nothing else is sent.
test_full_queues_drain_unaided()
{
	local cpu host size senders=()

	needs_rxe
	start_hosts connected auto datagram
	on a sysctl -q net.ipv6.conf.ib0.disable_ipv6=1
	on a ethtool -G ib0 tx 16
	one_queue a
	open_by_ping a b lane
	open_by_ping a c rc
	# Late acknowledgements let a connection's ring fill.
	impair a delay 100ms limit 100000
	backlog fill "${IP4[b]}" "${IP4[c]}" 192.0.2.255
	expect "$(counter a 'tx_drop_send_error|conn_stalled|faults')" = 0
	mend a

	on a ethtool -L ib0 combined 2
	for cpu in 0 1; do
		for host in "${IP4[b]}" "${IP4[c]}" 192.0.2.255; do
			# Each flow asks for the connection of the queue that it is hashed to.
			size=5000
			[[ $host != *.255 ]] || size=900
			spawn on a taskset -c $cpu socat -u -b $size /dev/zero,readbytes=$((500 * size)) \
				"UDP-SENDTO:$host:9,broadcast,sndbuf=4000000"
			senders+=($!)
		done
	done
	wait "${senders[@]}"
	wait_for queues_are_empty
	expect "$(on a sh -c 'sort -u /sys/class/net/ib0/queues/tx-*/tx_timeout')" = 0
	all_reach_a
}

test_mode_changes_under_load()
{
	local mode

	start_load
	start_stream b a "${IP4[a]}"
	for mode in datagram auto connected datagram connected auto; do
		set_mode a $mode
		set_mode b $mode
	done
	stop_load
	finish_stream
	recovers_from_refusals
}

flap_port()
{
	cable a down
	cable a up
}

test_everything_at_once()
{
	needs_rxe
	start_hosts connected auto datagram
	load_a_lane
	load_udp b a
	at_once add_and_delete flap_port down_and_up
	# Only UD is sure to return: rxe loses QP 1 for good when a cable drops a CM message.
	all_reach_a
}

test_bond_fails_over()
{
	add_ports a b c
	add_link a
	add_link c
	ip_on c link set ib0 netns ipor-a name ib1
	defer ip_on a link del ib1
	start_link b
	flood_tcp b a
	bond_and_fail_over
	open_only_lane b a
	keeps_counting b tx_lane_packets
}

run_tests "$@"
