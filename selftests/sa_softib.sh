#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ipor-sa on softib, checked by ib_ipoib, saquery and OpenSM.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/sa.sh
source "$SELFTESTS/lib/sa.sh"

: "${IPOR_SA_SEED:=1}" "${IPOR_SA_REQUESTS:=1500}"

# Without a subnet manager, every port takes softib0 for its SA.
start_static()
{
	add_fabric static=1 "${@:2}"
	start_sa softib0 "$1"
}

pings_at_full_size()
{
	local host

	for host in "${HOSTS[@]}"; do
		expect "$(link_attr "$host" mtu)" = "$1"
	done
	for host in "${HOSTS[@]:1}"; do
		wait_for pings_at_mtu a "${IP4[$host]}" "$1"
		wait_for pings_at_mtu a "${IP6[$host]}" "$1"
	done
}

test_stock_and_saquery()
{
	local gid_a gid_b

	start_static 'domain 0xffff mtu 4096 qkey 0x77 sl 2'
	add_nodes stock-datagram stock-connected
	wait_for_hosts
	expect "$(link_attr a mtu)" = 4092
	wait_for pings_at_mtu a "${IP6[b]}" 4092
	hears_group a b 239.1.2.3

	gid_a=$(port_gid softib0) gid_b=$(port_gid softib1)
	expect "$(members "$BROADCAST")" = "$gid_a $gid_b"
	is_member b "$BROADCAST" c
	expect "$(diag c saquery ClassPortInfo)" '=~' 'Class version\.+2'
	expect "$(diag c saquery MCMR --mgid "$BROADCAST")" '=~' \
		'qkey\.+0x77.*mtu\.+0x85.*rate\.+0x83.*pkt_life\.+0x92.*SL\.+0x2'
	expect "$(diag c saquery PR --sgid "$gid_a" --dgid "$gid_b")" '=~' \
		"dlid\\.+$(($(port_attr b lid))).*mtu\\.+0x85"
	expect "$(diag c saquery -g | grep -c MGID)" -gt 3

	ip_on b link set ib0 down
	wait_for prints "" memberships b c
	not is_member b "$BROADCAST" c
}

test_infiniband_members_do_not_expire()
{
	start_static 'lease 3'
	SA_ADDRESS=1 SA_CLIENTS=(softib1 softib2)
	converse <<-EOF
		0 set mcmember mgid=$BROADCAST portgid=@0 state=1 -> $OK mtu=4
		1 delete mcmember mgid=$BROADCAST portgid=@0 state=1 -> $INVALID
	EOF
	sleep 4
	expect "$(members "$BROADCAST")" = "$(port_gid softib1)"
}

omni_path()
{
	start_static "domain 0xffff mtu $1" opa=1
	add_nodes datagram datagram stock-datagram
	wait_for_hosts
	pings_at_full_size $(($1 - 4))
	sends_by a ud "${IP4[c]}" -M 'do' -s $(($1 - 32))
	transfer c a "${IP6[a]}"
}

test_omni_path_10240()
{
	omni_path 10240
}

test_omni_path_8192()
{
	omni_path 8192
}

# Paths carry the domain's MTU too, and connections are made from them.
test_omni_path_connections()
{
	start_static 'domain 0xffff mtu 10240' opa=1
	add_nodes connected auto stock-connected
	wait_for_hosts
	open_by_ping a b lane
	wait_for sends_by a rc "${IP4[c]}" -s 30000
}

test_infiniband_port_refuses_omni_path_mtu()
{
	start_static 'domain 0xffff mtu 8192'
	add_nodes datagram
	wait_for link_state_is a mtu-too-large
	not has_carrier a
}

test_agrees_with_opensm()
{
	local status

	add_fabric
	set_partitions 'Default=0x7fff,ipoib,mtu=5,rate=7:ALL=full' \
		'Other=0x1,ipoib,mtu=5,rate=7,Q_Key=0x1234:ALL=full'
	start_sm
	SA_ADDRESS=$(port_attr sm lid) SA_CLIENTS=(softib{0..3})
	wait_for prints "status=$NO_RECORDS" eval "probe <<<'0 get mcmember mlid=0 wait=1000'"
	python3 "$SELFTESTS/lib/sa_sequence.py" "$IPOR_SA_SEED" "$IPOR_SA_REQUESTS" >"$TMP/requests"
	probe <"$TMP/requests" >"$TMP/opensm"

	# The subnet keeps its LIDs, so even those must agree.
	stop_sm sm
	start_sa softib3 'max-requests-per-second 1000000' 'domain 0xffff mtu 4096 rate 40' \
		'domain 0x8001 mtu 4096 rate 40 qkey 0x1234'
	probe <"$TMP/requests" >"$TMP/ipor-sa"
	diff -u <(with_requests "$TMP/opensm") <(with_requests "$TMP/ipor-sa") | head -n 40

	for status in $OK $INVALID $NO_RECORDS $TOO_MANY $INVALID_GID $INSUFFICIENT; do
		grep -q "status=$status" "$TMP/opensm" || fail "no request ended in $status"
	done
}

with_requests()
{
	awk -v file="$TMP/requests" '/^[^ ]/ { getline request <file; print request } 1' "$1"
}

run_tests "$@"
