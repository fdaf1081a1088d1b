#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "ipor show", and the generic netlink family behind it.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

# shows HOST FILTER: jq's FILTER holds for its ib0.
shows()
{
	on "$1" ipor show -j ib0 | jq -e ".[0] | ., ($2)"
}

# shows_peer HOST FILTER: FILTER holds for that peer of a's.
shows_peer()
{
	pings a "${IP4[$1]}" &&
		shows a ".peers[] | select(.lid == $(($(port_attr "$1" lid)))) | $2"
}

test_groups_and_peers()
{
	start_subnet connected auto stock-connected
	open_by_ping a b lane
	open_by_ping a c rc
	wait_for shows_peer b '.transport == "lane" and .connections > 0 and .path_mtu >= 2048
		and .last_error == null'
	wait_for shows_peer c '.transport == "rc" and .mtu == 65520 and
		.last_error == "lanes-unknown"'

	shows a '.state == "running" and .device == "softib0" and .pkey == "0xffff"'
	shows a '.groups[0] | .gid == "ff12:401b:ffff::ffff:ffff" and .resolved and .lid >= 49152'
	shows a '.membership == null and all(.groups[0], .peers[]; .sl == 0 and .rate >= 10000)'
	pings a 239.1.2.3 -I ib0 -W 0.1 || true
	wait_for shows a 'any(.groups[]; .send_only and (.gid | endswith("f01:203")))'

	expect "$(on a ipor show)" =~ '^ib0: device softib0 .* state running.*ffff:ffff +member'
	expect "$(on a ipor show)" =~ ' rc +[12] +65520 +[0-9]+ +0 +40000 +lanes-unknown, [0-9]+ s ago'

	set_mode a auto
	set_mode b datagram
	send_bulk_until a b counter_above a conn_rejected_by_peer "$(counter a conn_rejected_by_peer)"
	wait_for shows_peer b '.transport == "ud" and .mtu == 2044 and
		.last_error == "lanes-refused"'
}

# peer_field HOST KEY: of that peer of a's
peer_field()
{
	on a ipor show -j ib0 | jq -e ".[0].peers[] | select(.addresses[0] == \"${IP4[$1]}\").$2"
}

test_addresses_traffic_and_idle_time()
{
	local before

	start_subnet auto auto auto
	wait_for pings a "${IP6[b]}"
	shows_peer b ".addresses[:2] == [\"${IP4[b]}\", \"${IP6[b]}\"] and .gone == null"
	expect "$(on a ipor show)" =~ $'\n'"    ${IP4[b]} ${IP6[b]}[^;]*; sent [0-9]+ bytes; idle [0-9]+ s;"

	# Each CPU counts apart. The rest is for ARP and neighbour discovery.
	before=$(peer_field b tx_bytes)
	on a taskset 1 ping -qf -c 50 -s 972 "${IP4[b]}"
	on a taskset 2 ping -qf -c 50 -s 972 "${IP4[b]}"
	shows_peer b ".tx_bytes - $before | . >= 100000 and . < 101000"
	shows_peer b '.tx_connection_bytes == 0'

	open_only_lane a b
	before=$(peer_field b tx_connection_bytes)
	transfer a b "${IP4[b]}" 4M
	shows_peer b ".tx_connection_bytes - $before > 3000000 and .tx_bytes > .tx_connection_bytes"
	expect "$(on a ipor show)" =~ 'sent [0-9.]+ MiB, [0-9]+% on connections; idle'

	wait_for shows a "any(.peers[]; .addresses[0] == \"${IP4[c]}\" and .idle >= 3)"
	wait_for shows_peer c '.idle == 0 and .tx_bytes < 10000'
}

# The driver knows a peer by its next hop, also once the kernel has forgotten the neighbour.
test_gone_peers_are_marked()
{
	local router=192.0.2.77 old

	start_subnet auto auto
	add_node c auto
	wait_for has_carrier c
	ip_on c address add $router/24 dev ib0
	ip_on c address add 203.0.113.3/32 dev lo
	ip_on a route add 203.0.113.3 via $router
	wait_for pings a 203.0.113.3
	ip_on a neighbour flush all
	shows a "[.peers[] | .addresses, .gone] == [[\"${IP4[b]}\"], null, [\"$router\"], null]"

	old=$(peer_field b qpn)
	add_link_beside b
	wait_for pings a "${IP4[b]}"
	shows a "[.peers[] | select(.addresses[0] == \"${IP4[b]}\") | [.qpn == $old, .gone]] ==
		[[true, true], [false, null]]"
	expect "$(on a ipor show)" =~ "    ${IP4[b]}; sent [0-9]+ bytes; idle [0-9]+ s; gone"

	ip_on c link set ib0 down
	unreachable a 203.0.113.3
	shows a ".peers[] | select(.addresses == [\"$router\"]) | .gone"
}

# add_link_beside HOST: a new link, with another QPN, takes the place of its ib0.
add_link_beside()
{
	LINK=next add_link "$1"
	ip_on "$1" link del ib0
	ip_on "$1" link set next name ib0
	link_up "$1"
}

test_addresses_come_from_a_bond()
{
	start_subnet auto auto
	LINK=ib1 add_link a
	defer ip_on a link del ib1
	ip_on a link set ib0 down
	ip_on a address flush dev ib0
	add_bond a
	ip_on a link set bond0 type bond active_slave ib0
	ip_on b address add 192.0.2.22/24 dev ib0
	wait_for pings a 192.0.2.22
	wait_for shows_peer b ".addresses[:2] == [\"${IP4[b]}\", \"192.0.2.22\"]"
}

test_why_a_peer_has_no_lane()
{
	start_subnet auto auto stock-datagram
	shows_peer b '.no_lane == "no-bulk"'
	open_lane a b
	shows_peer b '.transport == "lane" and .no_lane == null'

	send_bulk_until a c shows_peer c '.no_lane == "peer-not-ipor"'
	expect "$(on a ipor show)" =~ "    ${IP4[c]}[^"$'\n'"]*; no lane: the peer does not run IPoR"
	on b ethtool -K ib0 gro off
	send_bulk_until a b shows_peer b '.no_lane == "peer-refused"'

	set_mode a connected
	ip_on a neighbour add 192.0.2.9 dev ib0 lladdr "00:00:00:09:$(link_attr b address | cut -d: -f5-)"
	unreachable a 192.0.2.9
	wait_for lacks_lane a peer-address
	set_mode a datagram
	shows_peer c '.no_lane == "mode"'
}

test_errors_name_the_cause()
{
	add_fabric
	add_node a auto
	wait_for shows a '.state == "no-sm" and .groups == []'
	start_sm
	wait_for has_carrier a
	ip_on a neighbour add 192.0.2.9 dev ib0 \
		lladdr 00:00:00:09:fe:80:00:00:00:00:00:00:00:00:00:00:00:00:00:09
	unreachable a 192.0.2.9
	wait_for shows a '.peers[0] | .gid == "fe80::9" and .qpn == "0x0009" and
		.last_error == "refused" and .resolved == null'
}

# refused_for REFUSAL GROUP-OPTIONS: a new SM has this broadcast group.
refused_for()
{
	stop_sm sm
	set_partitions "Default=0x7fff$2:ALL=full"
	start_sm
	ip_on a link set ib0 down
	ip_on a link set ib0 up
	wait_for shows a ".state == \"join-refused\" and .refusal == \"$1\""
}

test_refusals_name_the_cause()
{
	add_fabric mtu=2048
	add_node a auto
	refused_for no-group ''
	refused_for mtu ,ipoib,mtu=5
	refused_for rate ,ipoib,rate=16
	in_state a 'join-refused refusal rate'

	# Its port now answers that it serves no such request.
	stop_sm sm
	wait_for shows a '.state == "sa-silent" and .refusal == null'
}

test_limited_member_and_service_level()
{
	add_fabric
	set_partitions 'Default=0x7fff,ipoib,sl=3,rate=6:ALL=limited,SELF=full'
	SM_OPTIONS='qos TRUE' start_sm
	add_node a auto
	wait_for shows a '.membership == "limited" and (.groups[0] | .sl == 3 and .rate == 20000)'
	set_partitions 'Default=0x7fff,ipoib,sl=3,rate=6:ALL=full'
	wait_for shows a '.membership == null'
}

test_check_reports_and_tests_each_port()
{
	local report

	add_fabric
	set_port b link down
	set_port c link down
	start_sm
	report=$(ipor-check) || fail "$report"
	expect "$report" =~ "Kernel: +Linux $(uname -r | sed 's/+/./') .*Port softib0/1.*datapath verbs"
	expect "$report" =~ ' lane .*2 ports tested, 0 failed'
	expect "$(ip netns)" = ''

	stop_sm sm
	set_port sm link down
	report=$(ipor-check) && fail "passed without an SA: $report"
	expect "$report" =~ 'FAILED: +they join.*1 ports tested, 1 failed'
}

test_check_finds_links_in_other_namespaces()
{
	local report container

	start_subnet auto
	spawn unshare --net sleep infinity
	container=$!
	wait_for not test /proc/$container/ns/net -ef /proc/self/ns/net
	ip link add unnamed netns $container parentdev "${DEVICE[b]}" type ipor
	defer nsenter --net=/proc/$container/ns/net ip link del unnamed
	report=$(ipor-check --no-test)
	expect "$report" =~ $'namespace /run/netns/ipor-a\nib0: device softib0 '
	expect "$report" =~ "namespace /proc/$container/ns/net"$'\nunnamed: device softib1 '
	expect "$(grep -c ': device ' <<<"$report")" = 2
}

# A lean device holds 128 groups.
test_failed_verb_is_named()
{
	start_subnet lean=1 auto
	shows a '.failed_verb == null'
	spawn on a "$SELFTESTS/lib/crowd.py" listen 140
	wait_for shows a '.failed_verb == "ib_attach_mcast" and .errno == 12'
	expect "$(on a ipor show)" =~ 'ib_attach_mcast failed [0-9]+ s ago: Cannot allocate memory'
	expect "$(dmesg | grep -c 'ib0: ib_attach_mcast failed on softib0: -ENOMEM')" -eq 1
}

has_heard()
{
	[[ $(xargs <"$TMP/states") == "$*" ]]
}

# The kernel's own client reads the spec.
test_listeners_hear_each_change_of_state()
{
	add_fabric
	add_node a auto
	wait_for in_state a no-sm
	cat >"$TMP/listen.py" <<-EOF
		import select, sys
		sys.path.insert(0, "$KSFT_DIR/../../net/ynl")
		from lib import YnlFamily
		ynl = YnlFamily("$SELFTESTS/../Documentation/netlink/ipor.yaml", "")
		ynl.ntf_subscribe("monitor")
		print(*(link["link-info"]["state"] for link in ynl.dump("link-get", {})), flush=True)
		while select.select([ynl.sock], [], []):
		    ynl.check_ntf()
		    while ynl.async_msg_queue:
		        print(ynl.async_msg_queue.pop(0)["msg"]["link-info"]["state"], flush=True)
	EOF
	spawn on a python3 "$TMP/listen.py" >"$TMP/states"
	wait_for has_heard no-sm
	set_port a link down
	wait_for has_heard no-sm port-down
	ip_on a link set ib0 down
	wait_for has_heard no-sm port-down down

	set_port a link up
	start_sm
	ip_on a link set ib0 up
	wait_for has_heard no-sm port-down down joining running
}

# The kernel fills a dump's first message at once, and the next only when that is read.
test_link_dump_misses_none_when_one_is_deleted()
{
	local number

	add_fabric
	modprobe ipor
	for number in {1..60}; do
		echo "link add many$number numtxqueues 1 numrxqueues 1 parentdev softib0 type ipor"
	done | ip -batch -
	python3 -IS - >"$TMP/names" <<-EOF
		import os, re, socket, struct
		genl = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 16)
		def ask(family, flags, command, attributes=b''):
		    genl.send(struct.pack('IHH8xB3x', 20 + len(attributes), family, flags, command) +
		              attributes)
		ask(16, 1, 3, struct.pack('HH8s', 9, 2, b'ipor'))
		family = re.search(rb'\x06\0\x01\0(..)', genl.recv(4096), re.S)[1]
		ask(struct.unpack('H', family)[0], 0x301, 1)
		os.system('ip link del many1')
		parts = [genl.recv(4096)]
		while not parts[-1][-20:].startswith(struct.pack('IH', 20, 3)):
		    parts.append(genl.recv(4096))
		assert b'many60' not in parts[0]
		print(*re.findall(r'many(\d+)', b''.join(parts).decode('latin-1')))
	EOF
	expect "$(<"$TMP/names")" = "$(echo {1..60})"
}

test_a_long_list_comes_whole()
{
	start_subnet auto
	on a python3 - <<-EOF
		import socket
		link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
		link.bind(("ib0", 0))
		for qpn in range(2, 1502):
		    link.send(qpn.to_bytes(4) + b"\xfe\x80" + bytes(13) + b"\x09\x08" + bytes(23))
	EOF
	wait_for shows a '[.peers[].qpn] | length == 1500 and (unique | length) == 1500'
}

test_bad_use()
{
	modprobe -r ipor
	refuses 'not loaded' ipor show
	modprobe ipor
	expect "$(setpriv --bounding-set -all ipor show -j | jq -c)" = '[]'
	refuses 'not an IPoR link' ipor show lo
	refuses 'no link is named' ipor show nothing
	expect "$(ipor --version)" = "ipor $(</sys/module/ipor/version)"
	expect "$(ipor-sa --version)" = "ipor-sa $(</sys/module/ipor/version)"
	refuses usage ipor-check --nothing
	refuses usage ipor list
	refuses usage ipor show lo lo
}

run_tests "$@"
