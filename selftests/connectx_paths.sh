#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Paths and joins on the adapter's datapath: what waits for them, and what they cost.
# The guest counts instructions for time, so its races and timers repeat on any host.
# lab-options: --connectx 4 --icount

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/datapath.sh
source "$SELFTESTS/lib/datapath.sh"
# shellcheck source=selftests/lib/tracing.sh
source "$SELFTESTS/lib/tracing.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 4 --icount"'
	exit "$KSFT_SKIP"
}

# start_strangers KIND...: no host has a path to another yet.
start_strangers()
{
	local host

	add_fabric
	start_sm
	add_nodes "$@"
	for host in "${HOSTS[@]}"; do
		wait_for has_carrier "$host"
	done
	expect "$(datapath ib0 a)" = 'vendor offered'
}

# expect_in_order ADDRESS COUNT: host b listens; "wait $!" gives its verdict.
expect_in_order()
{
	spawn on b timeout "$IPOR_TEST_DEADLINE" "$SELFTESTS/lib/numbered.py" receive "$@"
	wait_for listening b udp 6000
}

send_numbered()
{
	on a "$SELFTESTS/lib/numbered.py" send "$@"
}

# delay_sa NANOSECONDS, each way
delay_sa()
{
	defer adapter sm delay_ns="$(adapter sm delay_ns)"
	adapter sm delay_ns="$1"
}

# netem sends from a timer, and so goes on while the link's worker resends. At the usual
# rate the debug kernel would have no time left for the SA, and the packets would overflow.
pace_from_a_timer()
{
	local rate=20mbit

	[[ ${LAB_KERNEL-} != debug ]] || rate=1mbit
	on a tc qdisc add dev ib0 root netem delay 200ms rate $rate limit 10000
}

test_packets_that_wait_for_a_path_are_not_overtaken()
{
	start_strangers auto auto
	keep_quiet a b
	delay_sa 1000000
	pace_from_a_timer
	expect_in_order "${IP4[b]}" 1000
	send_numbered "${IP4[b]}" 1000 4
	wait $!
}

# The switch may learn of a sender after its first packets, so these do not cross it.
test_packets_that_wait_for_a_join_are_not_overtaken()
{
	DEVICE[b]=${DEVICE[a]}
	start_strangers auto auto
	pace_from_a_timer
	expect_in_order 239.1.2.3 1000
	wait_for is_member b ff12:401b:ffff::f01:203
	send_numbered 239.1.2.3 1000 4
	wait $!
}

test_packet_that_waits_for_a_connection_holds_up_only_its_flow()
{
	start_subnet connected connected
	expect_in_order "${IP4[b]}" 20
	set_port b drop_mads 100
	send_numbered "${IP4[b]}" 20 9000
	pings a "${IP4[b]}"
	expect "$(counter a conn_opened)" -eq 0
	set_port b drop_mads 0
	wait $!
}

# Host c floods a with ARP from made-up ports, at twelve times the rate of a's queries.
start_arp_flood()
{
	start_strangers auto auto auto
	delay_sa 100000000
	spawn on c "$SELFTESTS/lib/crowd.py" arp "$(link_attr a address)"
	wait_for counter_above a rx_ud_packets 500
}

# One in six would be answered by luck, so a forgets b and meets it again.
test_new_peer_is_answered_during_an_arp_flood()
{
	start_arp_flood
	pings b "${IP4[a]}" -W 5
	for _ in 1 2; do
		ip_on a link set ib0 down
		link_up a
		wait_for has_carrier a
		wait_for counter_above a rx_ud_packets $(($(counter a rx_ud_packets) + 500))
		ip_on b neighbour flush all
		pings b "${IP4[a]}" -W 5
	done
	expect "$(counter a path_queries)" -lt $(($(counter a rx_ud_packets) / 5))
}

test_new_peer_is_reached_during_an_arp_flood()
{
	start_arp_flood
	pings a "${IP4[b]}" -W 5
}

# monitor_from_b TARGET: 30 broadcast ARP requests, 1.1 s apart
monitor_from_b()
{
	on b python3 -IS - "$(link_attr b broadcast)" "$(link_attr b address)" "${IP4[b]}" "$1" <<-EOF
		import socket, sys, time
		everyone, own = (bytes.fromhex(text.replace(":", "")) for text in sys.argv[1:3])
		ip, target = map(socket.inet_aton, sys.argv[3:])
		headers = bytes.fromhex("0806 0000 0020 0800 14 04 0001")
		end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
		for _ in range(30):
		    end.sendto(everyone + headers + own + ip + everyone + target, ("ib0", 0x806))
		    time.sleep(1.1)
	EOF
}

# The first query finds the path. Four checks follow, and then the 8th and the 16th.
test_steady_arp_costs_ever_fewer_queries()
{
	start_strangers auto auto
	monitor_from_b "${IP4[a]}"
	counter_above b rx_ud_packets 29
	expect "$(counter a path_queries)" -le 8
}

test_steady_announcements_cost_ever_fewer_queries()
{
	start_strangers auto auto
	keep_quiet a b
	spawn on a ping -nq "${IP4[b]}"
	monitor_from_b "${IP4[b]}"
	expect "$(counter a path_queries)" -le 8
}

# Stock, on host c, shows what to expect.
test_idle_peer_is_reached_without_an_sa()
{
	start_subnet auto auto stock-datagram
	talk b c
	stop_sm sm
	sleep 400
	pings c "${IP4[b]}" -W 5
	pings a "${IP4[b]}" -W 5
}

test_new_link_on_a_known_port_is_reached_without_an_sa()
{
	DEVICE[c]=${DEVICE[b]}
	start_strangers auto auto auto
	wait_for pings a "${IP4[b]}"
	wait_for pings c "${IP4[a]}"
	# Host a forgets c, but then learns b's path again.
	ip_on a link set ib0 down
	link_up a
	wait_for pings a "${IP4[b]}"
	stop_sm sm
	sleep 70
	pings a "${IP4[c]}" -W 5
}

# With a static neighbour no ARP tells that the peer is back, and stock asks for each packet.
test_refused_peer_is_reached_as_soon_as_its_port_is_up()
{
	start_strangers auto stock-datagram
	keep_quiet a b
	set_port b link down
	wait_for grep -q 'Removed port' "$TMP/sm/log"
	spawn on a ping -nq -i 0.2 "${IP4[b]}"
	wait_for counter_above a path_failures 7
	set_port b link up
	wait_for has_carrier b
	pings a "${IP4[b]}" -W 1
}

# The backoff is 4 to 8 s by then.
test_refused_join_leaves_the_worker_asleep()
{
	add_fabric
	set_partitions 'Default=0x7fff:ALL=full'
	start_sm
	add_nodes auto
	wait_for counter_above a join_failures 7
	trace_work ipor_work sleep 16 >"$TMP/runs"
	expect "$(wc -l <"$TMP/runs")" -ge 2
	expect "$(wc -l <"$TMP/runs")" -le 20
}

request_for_nobody()
{
	local rejected

	rejected=$(port_attr b cm_tx_msgs/rej)
	"$SELFTESTS/lib/rdma_cm_request.py" "${DEVICE[a]}" "${DEVICE[b]}" 7471 "${IP4[a]}" 192.0.2.99
	wait_for prints $((rejected + 1)) port_attr b cm_tx_msgs/rej
}

# In thousands of instructions. An interrupt adds to a run, so this takes the least of three.
request_cost()
{
	for _ in 1 2 3; do
		trace_work cm_work_handler request_for_nobody | awk '{ sum += $1 } END { print sum }'
	done | sort -n | sed -n 1p
}

test_rdma_cm_request_does_not_walk_all_netdevs_for_each_link()
{
	local i cost

	start_strangers auto auto
	for i in {1..15}; do
		echo "link add pod$i up parentdev ${DEVICE[b]} type ipor footprint small"
	done | ip_batch b
	wait_for has_carrier b pod15
	spawn on b ucmatose -p 7471
	wait_for eval "on b rdma resource show cm_id | grep -q LISTEN"
	cost=$(request_cost)

	modprobe dummy numdummies=200
	defer unload dummy
	expect "$(request_cost)" -lt $((cost * 3 / 2))
}

run_tests "$@"
