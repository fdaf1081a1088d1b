#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Links with "sa ADDRESS" on rxe. The daemon shares host c's port.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"
# shellcheck source=selftests/lib/sa.sh
source "$SELFTESTS/lib/sa.sh"
# shellcheck source=selftests/lib/tracing.sh
source "$SELFTESTS/lib/tracing.sh"

# start CONFIGURATION-LINE...: the daemon, and hosts a and b
start()
{
	add_roce
	start_sa rxe_c "$@"
	start_link a sa "${GID[c]}"
	start_link b sa "${GID[c]}"
	wait_for pings a "${IP4[b]}"
}

# are_members HOST...: they, and no others, are in $MGID or the broadcast group.
are_members()
{
	local host

	prints "$(for host; do echo "${GID[$host]}"; done | LC_ALL=C sort | xargs)" \
		members "${MGID:-$BROADCAST}"
}

mtu_is()
{
	prints "$2" link_attr "$1" mtu
}

test_traffic()
{
	start 'domain 0xffff mtu 2048 qkey 0x77 tclass 104'
	start_link c sa "${GID[c]}" mode connected
	are_members a b c
	mtu_is a 2044
	wait_for pings_at_mtu a "${IP6[b]}" 2044
	wait_for pings c "${IP4[a]}"

	spawn on b iperf3 -s -1
	wait_for listening b tcp 5201
	on a iperf3 -c "${IP4[b]}" -n 2M

	# Unicast on the underlay has the domain's traffic class.
	spawn on a ping -q -i 0.2 "${IP4[b]}"
	timeout "$IPOR_TEST_DEADLINE" tcpdump -c 1 -ni roce-b "dst ${GID[b]} and src ${GID[a]} and
		udp dst port 4791 and ip6[0:2] & 0xff0 = 104 << 4" 2>&1

	ip_on a link del ib0
	ip_on b link set ib0 down
	wait_for are_members c
}

test_record_changes()
{
	start 'lease 3' 'domain 0xffff mtu 2048'
	ip_on b link set ib0 mtu 1500

	reload_sa 'lease 3' 'domain 0xffff mtu 4096 qkey 0x99'
	wait_for mtu_is a 4092
	wait_for prints 4092 link_detail b mcast_mtu
	mtu_is b 1500
	wait_for pings_at_mtu a "${IP6[b]}" 1500

	reload_sa 'lease 3' 'domain 0xffff mtu 8192'
	wait_for link_state_is a mtu-too-large
	not has_carrier a

	reload_sa 'lease 3' 'domain 0x8001'
	wait_for link_state_is a join-refused
	not has_carrier a

	reload_sa 'lease 3' 'domain 0xffff mtu 1024'
	wait_for mtu_is a 1020
	wait_for pings_at_mtu a "${IP4[b]}" 1020
}

# The kernel's SA client cannot tell a busy SA from one that refuses.
test_running_link_outlasts_a_few_refusals()
{
	local tracing=/sys/kernel/tracing

	add_roce
	start_sa rxe_c 'lease 3'
	start_link a sa "${GID[c]}"
	: >$tracing/trace
	override $tracing/events/ipor/enable 1
	reload_sa 'lease 3' 'domain 0x8001'
	wait_for link_state_is a join-refused
	expect "$(sed '/ipor_state/q' $tracing/trace | grep -c "gid=$BROADCAST err=-22")" -ge 5
}

test_no_carrier_until_the_daemon_answers()
{
	add_roce
	add_link a sa "${GID[c]}"
	add_link b sa fe80::dead
	link_up a
	link_up b
	wait_for link_state_is a sa-silent
	wait_for link_state_is b sa-silent
	not has_carrier a

	start_sa rxe_c
	wait_for has_carrier a
	not has_carrier b
}

test_daemon_restart()
{
	local changes

	start 'lease 3'
	changes=$(link_attr a carrier_changes)
	start_stream a b "${IP4[b]}"
	kill -KILL "$SA_PID"
	not wait "$SA_PID"
	# Longer than the lease
	sleep 4
	finish_stream
	wait_for pings a "${IP4[b]}"

	start_sa rxe_c 'lease 3'
	wait_for are_members a b
	MGID=ff12:401b:ffff::1 wait_for are_members a b
	expect "$(link_attr a carrier_changes)" = "$changes"
}

# arp_until_checked COUNT: b sends ARP until a has checked its path that many more times.
arp_until_checked()
{
	local queries=$(($(counter a path_queries) + $1 - 1))

	wait_for eval "ip_on b neighbour flush all && pings b ${IP4[a]} &&
		counter_above a path_queries $queries"
}

# ARP may come from a new MAC address, but the underlay knows that and the SA does not.
test_steady_arp_asks_the_daemon_nothing()
{
	local failures

	start
	arp_until_checked 2
	failures=$(counter a path_failures)
	kill -STOP "$SA_PID"
	defer kill -CONT "$SA_PID"
	arp_until_checked 3
	expect "$(counter a path_failures)" = "$failures"
}

test_vanished_host_expires()
{
	start 'lease 3'
	ip link set roce-a-sw nomaster
	wait_for are_members b
	has_carrier a

	ip link set roce-a-sw master roce-sw
	wait_for are_members a b
}

# The link leaves its groups just when nothing can be sent.
test_underlay_goes_and_returns()
{
	add_roce
	start_sa rxe_c
	ip address add fe80::a/64 dev roce-a nodad
	wait_for add_link a local fe80::a sa "${GID[c]}" mode datagram
	link_up a
	wait_for has_carrier a

	cable a down
	wait_for link_state_is a port-down
	cable a up
	wait_for has_carrier a

	ip address del fe80::a/64 dev roce-a
	wait_for link_state_is a no-address
	ip address add fe80::a/64 dev roce-a nodad
	wait_for has_carrier a
}

# The lease is long, so that no renewal can hide a wrong leave.
test_links_share_a_membership()
{
	local group=ff12:401b:ffff::f01:203

	start 'lease 3600'
	LINK=ib1 add_link a sa "${GID[c]}"
	ip_on a address add 239.1.2.3/32 dev ib1 autojoin
	ip_on a link set ib1 up
	wait_for has_carrier a ib1
	wait_for prints "${GID[a]}" members "$group"

	ip_on a link del ib1
	wait_for prints "" members "$group"
	are_members a b
	ip_on a link del ib0
	wait_for are_members b
}

# lie [OFFSET XOR]: a faulty SA on the daemon's port; "stop $!" ends it.
lie()
{
	spawn "$SA_HELPERS/liar" rxe_c "$TMP/lies" "$@"
}

bounce()
{
	ip_batch "$1" <<<$'link set ib0 down\nlink set ib0 up'
}

lied_more_than()
{
	(($(wc -l <"$TMP/lies") > $1))
}

test_false_replies()
{
	local offset xor what liar

	add_roce
	modprobe ib_umad
	add_link a sa "${GID[c]}"
	link_up a
	while read -r offset xor what; do
		echo "a reply with another $what"
		: >"$TMP/lies"
		lie "$offset" "$xor"
		# The link asks again only if it has rejected the first.
		bounce a
		wait_for lied_more_than 1
		expect "$(link_attr a carrier_up_count)" = 0
		stop $!
	done <<-EOF
		3 0x13 method
		17 0x0d attribute
		71 0x01 MGID
		87 0x01 PortGID
		94 0x03 MTU, 0
		94 0x3c MTU, 63
		97 0x01 P_Key
		104 0x03 JoinState
	EOF

	lie
	liar=$!
	start_link b sa "${GID[c]}"
	spawn on b ping -q -i 0.2 "${IP4[a]}"
	wait_for lied_more_than 60
	stop "$liar"
	start_sa rxe_c 'lease 3'
	bounce a
	bounce b
	wait_for pings a "${IP4[b]}"
}

test_removal_while_waiting()
{
	start
	kill -STOP "$SA_PID"
	defer kill -CONT "$SA_PID"
	add_link c sa "${GID[c]}"
	link_up c
	rdma link del rxe_a
	not ip_on a link show ib0
	rmmod ipor
}

test_ipv4_is_refused()
{
	add_roce
	ip address add 198.51.100.1/24 dev roce-a
	refuses ipv6 add_link a sa 198.51.100.3
	refuses ipv6 add_link a local 198.51.100.1 sa "${GID[c]}"
}

# Finding a next hop waits for ib_addr's workqueue. Older kernels warn if ib_mad's
# does that, as only one of the two is for memory reclaim.
test_replies_wait_for_no_route()
{
	start
	start_link c sa "${GID[c]}"
	trace_workers kmem/kmalloc 'bytes_req > 0' wait_for pings c "${IP4[a]}"
	grep -A12 '=> rdma_resolve_ip' "$TMP/stacks" >"$TMP/routes"
	grep -q '=> ipor_' "$TMP/routes"
	not grep '=> ipor_mad_received' "$TMP/routes"
}

run_tests "$@"
