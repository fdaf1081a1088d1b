#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Links recover unaided from whatever the subnet does. Host a always runs IPoR.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

CONNECT_AT_ONCE=1

BROADCAST=ff12:401b:ffff::ffff:ffff

test_no_sm_yet()
{
	add_fabric
	add_nodes auto stock-datagram
	wait_for in_state a no-sm
	not has_carrier a
	start_sm
	talk a b
}

test_sa_answers_are_lost()
{
	add_fabric
	start_sm
	set_port a drop_mads 100
	add_nodes auto stock-datagram
	wait_for port_counter_above a rx_forced_drop 1
	not has_carrier a
	set_port a drop_mads 0
	talk a b
}

test_sm_restart()
{
	start_subnet connected auto stock-connected
	talk a b
	talk a c
	stop_sm sm
	transfer a b "${IP4[b]}" 256K
	transfer a c "${IP4[c]}" 256K
	start_sm
	wait_for is_member a $BROADCAST
	talk_afresh a b
	talk_afresh a c
}

is_standby()
{
	[[ $(diag a sminfo "$(port_attr standby lid)") == *STANDBY* ]]
}

replies_above()
{
	(($(grep -c 'bytes from' "$TMP/ping") > $1))
}

test_sm_handover()
{
	local replies

	add_fabric hcas=5
	spawn_sm sm --priority 2
	add_nodes auto datagram
	wait_for_hosts
	spawn_sm standby --priority 1
	wait_for is_standby

	spawn on a ping -n -i 0.02 "${IP4[b]}" >"$TMP/ping"
	wait_for replies_above 0
	stop_sm sm
	wait_for prints "$(port_attr standby lid)" port_attr a sm_lid
	wait_for is_member a $BROADCAST standby
	wait_for is_member b $BROADCAST standby
	replies=$(grep -c 'bytes from' "$TMP/ping")
	wait_for replies_above $((replies + 10))
	stop $!
	expect "$(grep -oP 'icmp_seq=\K\d+' "$TMP/ping" | sort -n | head -n "$replies" | tail -n 1)" \
		-eq "$replies"
	talk_afresh a b
}

test_new_lids()
{
	without_enhanced_ipoib c
	start_subnet connected auto stock-datagram
	wait_for sends_by a lane "${IP4[b]}"
	wait_for sends_by a rc "${IP4[c]}"
	renumber b 0x40
	talk a b
	wait_for sends_by a lane "${IP4[b]}"

	renumber a 0x50
	talk a b
	talk a c
	wait_for sends_by a rc "${IP4[c]}"
}

test_port_flap()
{
	start_subnet connected auto stock-connected
	start_stream a b "${IP4[b]}"
	set_port a link down
	wait_for in_state a port-down
	not has_carrier a
	set_port a link up
	finish_stream
	talk_afresh a c

	set_port b link down
	set_port b link up
	talk_afresh a b
}

# b's DREQ is lost with its port. lane_flow.sh checks how soon the retries come.
test_restarted_peers_lane_is_given_up()
{
	start_subnet auto auto
	# The lane of queue 1 dies too, and must not be tried in place of queue 0's.
	queue_per_cpu a
	wait_for on a taskset -c 1 ping -nq -c 1 -W 2 "${IP4[b]}"
	one_queue a
	wait_for sends_by a lane "${IP4[b]}"
	wait_for counter_above a conn_opened 1
	set_port b link down
	wait_for not has_carrier b
	set_port b link up
	sweep_subnet
	wait_for pings b "${IP4[a]}"
	expect "$(counter a 'conn_failed|conn_stalled')" = 1
	# One lane's first try, and its seven retries
	expect "$(port_counter a rc_timeout)" -le 8
}

test_announces_itself_three_times()
{
	start_subnet auto auto
	ip_on b link set ib0 down
	spawn eval "on a tcpdump -lni ib0 arp &>$TMP/seen"
	wait_for grep -q listening "$TMP/seen"
	link_up b
	wait_for prints 3 grep -c "who-has ${IP4[b]} tell ${IP4[b]}" "$TMP/seen"
}

test_group_appears_late()
{
	local start=$SECONDS

	add_fabric
	set_partitions 'Default=0x7fff:ALL=full'
	start_sm
	add_nodes auto auto
	wait_for counter_above a join_failures 3
	in_state a join-refused
	not has_carrier a
	# The pauses double from 1/8 s, and jitter takes half at most.
	expect "$(counter a join_failures)" -le $((6 + SECONDS - start))
	expect "$(kernel_log | grep -c 'no carrier')" -le 2

	set_partitions 'Default=0x7fff,ipoib:ALL=full'
	talk a b
}

# set_group_mtu ENUM: OpenSM changes no group that exists, so it starts anew.
set_group_mtu()
{
	stop_sm sm
	set_partitions "Default=0x7fff,ipoib,mtu=$1:ALL=full"
	start_sm
}

test_group_changes_its_mtu()
{
	start_subnet auto datagram datagram
	ip_on c link set ib0 mtu 1500
	set_group_mtu 5
	wait_for prints 4092 link_attr a mtu
	wait_for pings_at_mtu a "${IP4[b]}" 4092
	talk_afresh a c
	expect "$(link_attr c mtu)" -eq 1500

	set_group_mtu 4
	wait_for prints 2044 link_attr a mtu
	talk_afresh a b
}

# reboot HOST KIND
reboot()
{
	local old

	old=$(link_attr "$1" address)
	[[ $2 != stock-* ]] || stop_stock "$1"
	set_plugged "$1" 0
	set_plugged "$1" 1
	load_stock
	if [[ $2 == stock-* ]]; then
		add_stock "$1" "${2#stock-}"
	else
		add_link "$1" mode "$2"
	fi
	link_up "$1"
	wait_for has_carrier "$1"
	expect "$(link_attr "$1" address)" != "$old"
}

test_peers_reboot()
{
	start_subnet connected auto stock-connected
	wait_for sends_by a lane "${IP4[b]}"
	wait_for sends_by a rc "${IP4[c]}"
	reboot b auto
	reboot c stock-connected
	# Until a peer speaks, the stack keeps its old address for half a minute.
	wait_for pings b "${IP4[a]}"
	wait_for pings c "${IP4[a]}"
	wait_for sends_by a lane "${IP4[b]}"
	wait_for sends_by a rc "${IP4[c]}"
}

run_tests "$@"
