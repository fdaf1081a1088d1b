#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ipor-sa on rxe, asked directly with MADs.

# shellcheck source=selftests/lib/harness.sh
source "$(dirname "$0")/lib/harness.sh"
# shellcheck source=selftests/lib/rxe.sh
source "$SELFTESTS/lib/rxe.sh"
# shellcheck source=selftests/lib/sa.sh
source "$SELFTESTS/lib/sa.sh"

GROUP=ff12:401b:ffff::1
EXACT='mtu_sel=2 rate_sel=2 life_sel=2'

# start [CONFIGURATION-LINE...]: the daemon on rxe_b; the clients are 0 and 1.
start()
{
	add_rxe_switch 1500
	add_rxe_port a
	add_rxe_port b
	SA_CLIENTS=(rxe_a rxe_b)
	SA_ADDRESS=$(port_gid rxe_b)
	start_sa rxe_b "$@"
	wait_for answers
}

answers()
{
	[[ $(probe <<<'0 get class wait=1000') == status=$OK* ]]
}

# create_groups COUNT
create_groups()
{
	seq -f "0 set mcmember mgid=ff12:401b:ffff::%g portgid=@0 state=1 $CREATE" "$1" | probe |
		grep -c "status=$OK"
}

test_membership()
{
	start 'lease 3600'
	converse <<-EOF
		0 get class -> $OK base_version=1 class_version=2 capabilities=0x200
		0 get class attribute=0x11 -> $UNSUPPORTED
		0 set mcmember mgid=$BROADCAST portgid=@0 state=1 -> $OK mtu=3 qkey=0xb1b $EXACT
		0 set mcmember mgid=$BROADCAST portgid=@0 state=8 -> $OK state=9
		0 delete mcmember mgid=$BROADCAST portgid=@0 state=3 -> $INVALID
		0 delete mcmember mgid=$BROADCAST portgid=@0 state=1 -> $OK state=8 $EXACT
		1 delete mcmember mgid=$BROADCAST portgid=@0 state=8 -> $INVALID
		1 set mcmember mgid=$BROADCAST portgid=@0 state=1 -> $INVALID
		0 delete mcmember mgid=$BROADCAST portgid=@0 state=8 -> $OK state=0
		0 get mcmember mgid=$BROADCAST -> $OK mlid=0xc000
		0 set mcmember mgid=$GROUP portgid=@0 -> $INSUFFICIENT
		0 set mcmember mgid=$GROUP portgid=@0 state=1 -> $INSUFFICIENT
		0 set mcmember mgid=$GROUP portgid=@0 state=2 $CREATE -> $INVALID
		0 set mcmember mgid=$GROUP portgid=@0 state=1 $CREATE qkey=1 -> $INVALID
		0 set mcmember mgid=$GROUP portgid=@0 state=8 $CREATE -> $OK mlid=0xc001
		1 set mcmember mgid=$GROUP portgid=@1 state=2 -> $OK
		0 set mcmember mgid=:: portgid=@0 state=1 $CREATE -> $OK mlid=0xc002
		0 get mcmember -> $TOO_MANY
		0 table mcmember mgid=$GROUP -> $OK records=1 portgid=:: state=0
		0 table mcmember mgid=$GROUP sa_key=1 -> $OK records=2 portgid=$SA_ADDRESS state=2
		0 delete mcmember mgid=$GROUP portgid=@0 state=8 -> $OK
		0 get mcmember mgid=$GROUP -> $NO_RECORDS
		0 table mcmember mgid=$GROUP -> $OK records=0
		1 set mcmember mgid=ff15::7 portgid=@1 state=3 $CREATE -> $OK mlid=0xc001
	EOF
	expect "$(sa_json '.groups[-1] | [.mgid, .mtu, .rate, .configured, .members[0].join_state]')" \
		= '["ff15::7",1024,1200,false,["full","non-member"]]'
	expect "$(sa show)" '=~' "ff15::7 +0xc001 0xffff 0x00000b1b +1024 +1200 +0 +0 +1.  $SA_ADDRESS +full,non-member, expires"
}

test_components_and_selectors()
{
	local join="0 set mcmember portgid=@0 state=1" path="0 get path sgid=@0 dgid=@1"
	local old="$join mgid=ff15::1" new="$join mgid=:: $CREATE"

	start 'domain 0xffff mtu 2048 rate 40' 'domain 0x8001 sl 9 tclass 104'
	converse <<-EOF
		$old $CREATE sl=2 flow=0x33 hop=4 -> $OK sl=2 flow=0x33 hop=4 mtu=4 rate=7 life=13
		$old sl=2 ~flow=9 ~hop=9 -> $OK
		$old ~sl=9 flow=0x33 ~hop=9 -> $OK
		$old ~sl=9 ~flow=9 hop=4 -> $OK
		$old sl=9 ~flow=0x33 ~hop=4 -> $INVALID
		$old ~sl=2 flow=9 ~hop=4 -> $INVALID
		$old ~sl=2 ~flow=0x33 hop=9 -> $INVALID
		$old mtu_sel=0 mtu=3 rate_sel=0 rate=15 life_sel=0 life=12 -> $OK $EXACT
		$old mtu_sel=1 mtu=5 rate_sel=1 rate=16 life_sel=1 life=14 -> $OK $EXACT
		$old mtu_sel=2 mtu=4 rate_sel=2 rate=7 life_sel=2 life=13 -> $OK $EXACT
		$old mtu_sel=3 mtu=1 rate_sel=3 rate=2 life_sel=3 life=1 -> $OK $EXACT
		$old mtu_sel=0 mtu=4 -> $INVALID
		$old rate_sel=1 rate=7 -> $INVALID
		$old life_sel=2 life=12 -> $INVALID
		$old mtu_sel=3 mtu=8 -> $INVALID
		$old ~mtu_sel=2 mtu=1 -> $OK
		$new ~hop=9 ~life=9 ~mlid=0xc100 -> $OK hop=64 life=13 mlid=0xc003
		$new mtu_sel=1 mtu=4 rate_sel=1 rate=7 life_sel=1 life=9 -> $OK mtu=3 rate=19 life=8
		$new mtu_sel=2 mtu=5 -> $INVALID
		$new pkey=0x8002 -> $INVALID
		$path -> $OK pkey=0xffff mtu=4 rate=7 life=13 hop=64 reversible=1 $EXACT
		$path pkey=0x8001 -> $OK sl=9 tclass=104 mtu=3
		$path sl=5 ~flow=6 ~hop=7 -> $OK sl=5 flow=0 hop=64
		$path ~sl=5 flow=6 ~hop=7 -> $OK sl=0 flow=0x6 hop=64
		$path ~sl=5 ~flow=6 hop=7 -> $OK sl=0 flow=0 hop=7
		$path mtu_sel=1 mtu=3 life_sel=2 life=9 -> $OK mtu=2 life=9 $EXACT
		$path rate_sel=0 rate=7 -> $NO_RECORDS
		$path pkey=0x8002 -> $NO_RECORDS
		$path dgid=ff15::1 -> $OK dlid=0xc002 sl=2 flow=0x33 hop=4
		$path dgid=ff15::1 sl=3 -> $NO_RECORDS
		0 get path sgid=@0 -> $INSUFFICIENT
	EOF
}

# The vendor MADs reach the daemon's own port while it sends tables by RMPP.
test_rmpp_beside_vendor_mads()
{
	local tables

	start 'lease 3600'
	expect "$(create_groups 150)" = 150
	printf '0 table mcmember\n%.0s' {1..5} | probe >"$TMP/tables" &
	tables=$!
	"$SA_HELPERS/vendor" rxe_a rxe_b "$SA_ADDRESS"
	wait "$tables"
	expect "$(grep -c " mgid=.* mtu_sel=2 " "$TMP/tables")" = $((5 * 151))
	expect "$(sort -u "$TMP/tables" | grep -c mgid)" = 151
	expect "$(sa_json '.counters | [.malformed, .undelivered]')" = '[0,0]'
}

test_malformed_mads()
{
	local join="0 set mcmember mgid=$BROADCAST portgid=@0 state=1 wait=0"

	start
	# The sender must outlive its RMPP transfers.
	{
		printf '%s\n' "$join "{rmpp_flags=1,'rmpp_flags=1 size=5000',sa_key=2}
		wait_for prints '[2,1]' sa_json '.counters | [.malformed, .wrong_key]'
	} | probe
	expect "$(members "$BROADCAST")" = ""
	answers
}

test_limits()
{
	local join="set mcmember state=1 $CREATE mgid"

	start 'max-groups 3' 'max-members 3' 'max-groups-per-port 2' 'lease 3600'
	converse <<-EOF
		0 $join=ff15::1 portgid=@0 -> $OK
		0 $join=ff15::2 portgid=@0 -> $OK
		0 $join=$BROADCAST portgid=@0 -> $NO_RESOURCES
		1 $join=ff15::3 portgid=@1 -> $NO_RESOURCES
		1 $join=ff15::1 portgid=@1 -> $OK
		1 $join=ff15::2 portgid=@1 -> $NO_RESOURCES
		0 $join=ff15::1 portgid=@0 -> $OK
	EOF
	expect "$(sa_json .counters.over_limit)" = 3

	reload_sa 'max-requests-per-second 5'
	{
		printf '0 get class wait=0\n%.0s' {1..300}
		echo '1 get class'
	} | probe | grep "status=$OK"
	expect "$(sa_json .counters.throttled)" -gt 0
}

test_reload()
{
	start 'lease 3600' 'domain 0xffff' 'domain 0x8001'
	expect "$(create_groups 1)" = 1
	refuses 'sa.conf:2: mtu "9000".*keeping the running' \
		reload_sa 'domain 0xffff mtu 4096' 'domain 0x8001 mtu 9000'
	expect "$(sa_json '[.groups[].mtu]')" = '[1024,1024,1024]'

	write_sa_config 'lease 3600' 'domain 0xffff mtu 4096' 'domain 0x8002 mtu 256'
	kill -HUP "$SA_PID"
	wait_for prints '[[65535,4096,0],[65535,4096,1],[32770,256,0]]' \
		sa_json '[.groups[] | [.pkey, .mtu, (.members | length)]]'
}

test_silent_members_expire()
{
	start 'lease 3'
	expect "$(create_groups 2)" = 2
	wait_for prints '[1,2]' sa_json '[(.groups | length), .counters.expired]'
}

test_daemon_lifetime()
{
	start
	refuses 'another SA' sa --config /dev/null --device rxe_b
	refuses 'another daemon listens' sa --config /dev/null --device rxe_a
	refuses 'choose one with --device' sa --config /dev/null

	kill -KILL "$SA_PID"
	not wait "$SA_PID"
	start_sa rxe_b
	answers
	rdma link del rxe_b
	not wait "$SA_PID"
}

run_tests "$@"
