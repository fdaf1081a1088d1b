#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Links recover unaided from whatever the subnet does. Host a always runs IPoR.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

BROADCAST=ff12:401b:ffff::ffff:ffff

# Host a is in connected mode, b in the default one, and c runs stock.
open_connections()
{
	open_lane a b
	open_lane b a
	open_by_ping a c rc
}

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
	open_connections
	stop_sm sm
	transfer a b "${IP4[b]}" 256K
	transfer a c "${IP4[c]}" 256K
	start_sm
	wait_for is_member a $BROADCAST
	talk_afresh a b
	talk_afresh a c
	open_connections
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
	open_connections
	renumber b 0x40
	talk a b
	open_lane a b
	open_lane b a

	renumber a 0x50
	talk a b
	talk a c
	open_connections
}

test_port_flap()
{
	start_subnet connected auto stock-connected
	one_queue b
	open_connections
	start_stream b a "${IP4[a]}"
	keeps_counting b tx_lane_packets
	set_port a link down
	wait_for in_state a port-down
	not has_carrier a
	set_port a link up
	finish_stream
	talk_afresh a c
	open_connections

	set_port b link down
	set_port b link up
	talk_afresh a b
	open_connections
}

# gives_up_a_restarted_peers_lane MODE
# b's DREQ is lost with its port. lane_flow.sh checks how soon the retries come.
gives_up_a_restarted_peers_lane()
{
	start_subnet "$1" auto
	# The lane of queue 1 dies too, and must not be tried in place of queue 0's.
	open_two_lanes a b
	one_queue a
	set_port b link down
	wait_for not has_carrier b
	set_port b link up
	sweep_subnet
	wait_for pings b "${IP4[a]}"
	send_bulk_until a b counter_above a conn_opened 2
	open_lane a b
	expect "$(counter a 'conn_failed|conn_stalled')" = 1
	# One lane's first try, and its seven retries
	expect "$(port_counter a rc_timeout)" -le 8
}

test_restarted_peers_lane_is_given_up()
{
	gives_up_a_restarted_peers_lane auto
}

test_restarted_peers_lane_is_given_up_in_connected_mode()
{
	gives_up_a_restarted_peers_lane connected
}

announcements()
{
	grep -c "who-has ${IP4[b]} tell ${IP4[b]}" "$TMP/seen"
}

test_announces_itself_three_times()
{
	start_subnet auto auto
	ip_on b link set ib0 down
	spawn eval "on a tcpdump -lni ib0 arp &>$TMP/seen"
	wait_for grep -q listening "$TMP/seen"
	link_up b
	wait_for prints 3 announcements
	# They come a second apart, so a fourth would be here by the end of these.
	on a ping -nq -c 3 "${IP4[b]}"
	expect "$(announcements)" = 3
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
	open_connections
	reboot b auto
	reboot c stock-connected
	# Until a peer speaks, the stack keeps its old address for half a minute.
	wait_for pings b "${IP4[a]}"
	wait_for pings c "${IP4[a]}"
	open_connections
}

run_tests "$@"
