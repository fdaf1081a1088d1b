#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# softib under programs that were written for hardware: OpenSM,
# infiniband-diags and ib_ipoib.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

test_bad_parameters()
{
	refuses 'invalid argument' modprobe softib hcas=0
	refuses 'invalid argument' modprobe softib hcas=128 ports=2
	refuses 'invalid argument' modprobe softib lean=1 vectors=2
	refuses 'invalid argument' modprobe softib lean=1 pkeys=0xffff,0x8001

	add_fabric
	refuses 'invalid argument' set_port a link sideways
	refuses 'invalid argument' set_port a drop_mads 101
	refuses 'invalid argument' set_port a frozen 2
	refuses 'invalid argument' set_plugged a 2
}

# Twenty ports need a second column of the multicast table.
test_discovery()
{
	add_fabric hcas=10 ports=2
	port_is a INIT
	start_sm
	expect "$(grep -l ACTIVE /sys/class/infiniband/softib*/ports/*/state | wc -l)" -eq 20
	expect "$(diag a ibnetdiscover | grep -c '^Ca')" -eq 10
	expect "$(diag a smpquery nodedesc "$(port_attr b lid)")" =~ softib1
	expect "$(port_attr a rate)" = '40 Gb/sec (4X QDR)'
	not grep ERR "$TMP/sm/log"
}

test_datagram()
{
	start_subnet stock-datagram stock-datagram stock-datagram
	pings_at_mtu a "${IP4[b]}" 2044
	wait_for pings_at_mtu c "${IP6[b]}" 2044
	transfer a b "${IP4[b]}"
	hears_group a c 239.1.2.3
	expect "$(port_counter a tx_rc)" -eq 0
}

test_connected()
{
	start_subnet stock-connected stock-connected
	wait_for pings_at_mtu a "${IP4[b]}" 65520
	transfer a b "${IP4[b]}"
	transfer b a "${IP6[a]}"
	holds_qps a 'type RC.*ib_ipoib'
	port_counter_above a tx_rc 32
	port_counter_above a rx_rc 32
}

test_switches()
{
	start_subnet stock-datagram stock-datagram

	set_port b drop_packets 100
	not pings a "${IP4[b]}" -W 0.2
	port_counter_above b rx_forced_drop 0
	set_port b drop_packets 0

	set_port b drop_mads 100
	not diag b saquery -t 100 -c
	set_port b drop_mads 0
	diag b saquery -c

	set_port a frozen 1
	not pings a "${IP4[b]}" -W 0.2
	set_port a frozen 0
	wait_for pings a "${IP4[b]}"

	set_port b link down
	port_is b DOWN
	wait_for not has_carrier b
	set_port b link up
	wait_for pings a "${IP4[b]}"

	flood a "${IP4[b]}"
	set_plugged b 0
	expect "$(<"$SOFTIB/softib1/plugged")" -eq 0
	not ip_on b link show ib0
	set_plugged b 1
	wait_for port_is b ACTIVE
}

test_offload()
{
	start_subnet offload=1 stock-datagram stock-datagram
	# With this off, b's stack checks every sum that a's HCA made.
	on b ethtool -K ib0 rx off
	transfer a b "${IP4[b]}"
	port_counter_above a tx_lso 0
	port_counter_above a tx_csum 0
	no_checksum_errors b
	wait_for pings b "${IP6[a]}"
	transfer b a "${IP6[a]}"
}

test_lean()
{
	start_subnet lean=1 stock-datagram stock-datagram
	transfer a b "${IP4[b]}"
}

test_opa()
{
	start_subnet opa=1 stock-connected stock-connected
	wait_for pings_at_mtu a "${IP4[b]}" 65520
}

test_static()
{
	add_fabric static=1 pkeys=0xffff,0x8001
	port_is b ACTIVE
	expect "$(port_attr b lid) $(port_attr b sm_lid)" = '0x2 0x1'
	has_pkey b 0x8001
	expect "$(diag b smpquery nodedesc 3)" =~ softib2

	# No SA listens, but the requests reach QP1 of the first port.
	not diag a saquery -t 100 -c
	port_counter_above a rx_mad 0

	set_port b link down
	set_port b link up
	port_is b ACTIVE
}

# ib_mad does not wait for its handler, which is kept short of CPU time here.
test_unplug_while_answering()
{
	local lid flood i

	add_fabric static=1
	lid=$(port_attr b lid)
	override /sys/bus/workqueue/devices/ib-comp-unb-wq/nice 19
	spawn "$SELFTESTS/lib/smp_flood.py" "${DEVICE[a]}" "$lid" >"$TMP/flood"
	flood=$!
	wait_for test -s "$TMP/flood"
	for ((i = 0; i < 10; i++)); do
		set_plugged b 0
		set_plugged b 1
		wait_for port_is b ACTIVE
	done
	stop $flood
	# A handler that outlives its agent seldom crashes, but mostly says this.
	expect "$(kernel_log | grep -c 'find port agent')" -eq 0
	expect "$(diag c smpquery nodedesc "$lid")" =~ softib1
}

run_tests "$@"
