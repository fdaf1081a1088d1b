#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The emulated ConnectX under programs that were written for hardware: mlx5,
# ib_ipoib, OpenSM, infiniband-diags, rdma_cm and perftest. IPoR has no part here.
# lab-options: --connectx 4

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 4"'
	exit "$KSFT_SKIP"
}

now_ms()
{
	echo $((${EPOCHREALTIME/./} / 1000))
}

test_diagnostics()
{
	local sent

	add_fabric
	start_sm
	expect "$(diag a ibnetdiscover | grep -c '^Ca\s')" -eq 4
	expect "$(ibstat "${DEVICE[a]}" | xargs)" =~ 'MT4119 .* Active .* LinkUp Rate: 100 '
	expect "$(diag a smpquery nodedesc "$(port_attr b lid)")" =~ ConnectX
	expect "$(diag a ibtracert "$(port_attr a lid)" "$(port_attr c lid)")" =~ 'switch port'
	expect "$(ibv_devinfo -v -d "${DEVICE[a]}" | xargs)" =~ \
		'max_qp: 131072 .* max_sge: 30 .* max_cqe: 4194303 .* max_srq_sge: 31 '

	# The far port has sent a packet for each answer.
	sent=$(port_attr b counters/port_xmit_packets)
	diag a smpquery nodeinfo "$(port_attr b lid)"
	expect "$(port_attr b counters/port_xmit_packets)" -gt "$sent"

	diag a ibportstate -D 0,1 3 disable
	wait_for port_is c DOWN
	diag a ibportstate -D 0,1 3 enable
	wait_for port_is c ACTIVE
}

test_enhanced_stock()
{
	local port

	start_subnet stock-datagram stock-datagram
	expect "$(on a ethtool -i ib0)" =~ 'driver: mlx5_core\[ib_ipoib\]'
	not set_mode a connected
	talk a b
	exchange a b
	hears_group a b 239.1.1.1
	no_checksum_errors a
	no_checksum_errors b
	counter_above a tx_tso_packets 0
	counter_above b tx_tso_packets 0
	counter_above b rx_csum_complete 500

	# All 32 flows would take one queue once in 2^31 runs.
	on a bash -c "for port in {1..32}; do echo >/dev/udp/${IP4[b]}/\$port; done"
	for port in 0 1; do
		wait_for counter_above b "rx${port}_packets" 0
	done
}

test_stock_with_basic_offloads()
{
	start_subnet stock-connected stock-datagram
	set_mode a datagram
	expect "$(on a ethtool -k ib0)" =~ 'tcp-segmentation-offload: on'
	transfer a b "${IP4[b]}" 1M
	transfer b a "${IP4[a]}" 1M
	no_checksum_errors a
	no_checksum_errors b
}

test_children_keep_to_their_partitions()
{
	local host

	add_fabric
	set_partitions {Default=0x7fff,One=0x1,Two=0x2}',ipoib:ALL=full'
	start_sm
	add_nodes stock-datagram stock-datagram
	wait_for_hosts
	for host in a b; do
		ip_batch $host <<-EOF
			link add link ib0 name one type ipoib pkey 0x8001
			address add 198.51.100.${NUMBER[$host]}/24 dev one
			link set one up
		EOF
	done
	wait_for pings a 198.51.100.2

	ip_batch a <<-EOF
		link del one
		link add link ib0 name two type ipoib pkey 0x8002
		address add 198.51.100.1/24 dev two
		link set two up
		neighbour add 198.51.100.2 dev two lladdr $(on b cat /sys/class/net/one/address)
	EOF
	wait_for has_carrier a two
	wait_for eval 'not pings a 198.51.100.2 -W 0.3 && port_counter_above b rx_bad_pkey 0'
	ip_on a link del two
	ip_on b link del one
}

test_connected_stock_on_a_lossy_cable()
{
	start_subnet stock-connected stock-connected
	wait_for pings_at_mtu a "${IP4[b]}" 65520
	exchange a b
	port_counter_above b rx_rc 16
	expect "$(port_counter a rc_resent)" -eq 0

	# Stock allows no retries, so only TCP makes up for a loss.
	adapter b loss_ppm=3000
	wait_for eval "transfer a b ${IP4[b]} 1M && port_counter_above b rx_forced_drop 0"
}

# verbs_pair PROGRAM OPTION...: its server on b's adapter and its client on a's
verbs_pair()
{
	local server

	spawn timeout "$IPOR_TEST_DEADLINE" "$@" -d "${DEVICE[b]}" -p 18515
	server=$!
	wait_for eval 'ss -Hltn sport 18515 | grep -q .'
	timeout "$IPOR_TEST_DEADLINE" "$@" -d "${DEVICE[a]}" -p 18515 localhost && wait "$server"
}

test_rc_resends_what_was_lost()
{
	add_fabric
	start_sm
	adapter b loss_ppm=20000
	# 1,600 packets each way, and each message's bytes are checked.
	verbs_pair ibv_rc_pingpong --events --size 32768 --iters 50 --chk >"$TMP/output"
	not grep invalid "$TMP/output"
	expect "$(port_counter b rx_rc)" -eq 50
	port_counter_above a rc_sequence_nak 0
	expect "$(port_counter a rc_resent)" -gt "$(port_counter a rc_sequence_nak)"
}

# The address of the server, and of the client, are on stock's links.
test_rdma_cm()
{
	local program server

	start_subnet stock-datagram stock-datagram
	for program in ucmatose udaddy; do
		spawn on b $program -b "${IP4[b]}" -C 5 -S 1000
		server=$!
		wait_for eval "on b rdma resource show cm_id | grep -q LISTEN"
		on a timeout "$IPOR_TEST_DEADLINE" $program -s "${IP4[b]}" -C 5 -S 1000
		wait "$server"
	done
	expect "$(port_counter b rx_rc)" -eq 5
}

# Only lower bounds are checked: a slow host cannot make the wire faster.
test_wire_takes_time()
{
	local start

	start_subnet stock-datagram stock-datagram
	adapter a rate_mbps=8
	start=$(now_ms)
	transfer a b "${IP4[b]}" 2M
	expect $(($(now_ms) - start)) -ge 2097

	adapter a rate_mbps=10000 delay_ns=100000000
	expect "$(pings a "${IP4[b]}" | grep -oP 'time=\K\d+')" -ge 200

	# With one send outstanding, each must wait for its acknowledgment.
	adapter a delay_ns=25000000
	start=$(now_ms)
	verbs_pair ib_send_bw --events --CPU-freq --tx-depth 1 --size 64 --iters 60
	expect $(($(now_ms) - start)) -ge 3000

	adapter a command_us=500000
	start=$(now_ms)
	port_attr a state
	expect $(($(now_ms) - start)) -ge 500
	adapter a command_us=1000
}

# has_errors NODE: and they are forgotten, so that the case can pass.
has_errors()
{
	port_counter_above "$1" errors 0
	adapter "$1" errors=0
}

# free_command FOLDER: mlx5 leaks the buffers behind these files, unless they are empty.
free_command()
{
	python3 -IS -c 'import os; os.write(1, b"")' >"$1/in"
	write "$1/out_len" 0
}

test_what_the_model_lacks_fails_loudly()
{
	local command

	add_fabric
	start_sm
	# QUERY_VNIC_ENV
	command=/sys/kernel/debug/mlx5/$(pci_address 0)/cmd
	defer free_command "$command"
	printf '\x07\x6f%014d' 0 | tr 0 '\0' | dd of="$command/in" bs=16 iflag=fullblock status=none
	write "$command/out_len" 16
	not write "$command/run" go
	has_errors a

	not verbs_pair ib_write_bw --CPU-freq --iters 5
	has_errors a

	refuses 'from 1 to' adapter a rate_mbps=0
	refuses 'no setting' adapter a rate
	refuses 'from 0 to 3' connectx 4
}

test_mlx5_recovers_from_a_fatal_error()
{
	start_subnet stock-datagram stock-datagram
	adapter b fatal=1
	wait_for not ip_on b link show ib0
	wait_for ip link show ib0
	add_stock b datagram
	link_up b
	wait_for pings b "${IP4[a]}"
}

run_tests "$@"
