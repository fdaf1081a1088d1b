#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each verb of an operation fails in turn, and so does a sample of its allocations.
# Needs a kernel with fault injection. softib reports leaked objects, and kmemleak
# the rest.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/faults.sh
source "$SELFTESTS/lib/faults.sh"

# The first allocation fails, and then every Nth from a start that differs between
# runs. A stride of 1 takes an emulated guest about an hour.
: "${IPOR_FAULT_STRIDE:=7}" "${IPOR_FAULT_START:=$((2 + RANDOM % IPOR_FAULT_STRIDE))}"

VERBS=softib/fail_verbs

# The smallest rings and no IPv6 leave few calls that only repeat others.
start_quiet_hosts()
{
	local host

	needs_fault_injection
	add_fabric "$@"
	start_sm
	modprobe ipor
	for host in a b; do
		add_host $host
		on $host sysctl -q net.ipv6.conf.default.disable_ipv6=1 \
			net.ipv4.icmp_echo_ignore_broadcasts=0
		add_link $host mode datagram
		on $host ethtool -G ib0 tx 16 rx 16
		ip_on $host address add "${IP4[$host]}/24" dev ib0
		ip_on $host link set ib0 up
	done
	wait_for_hosts
}

aim()
{
	local cache

	aim_faults "$1" ipor
	# The stack's hundreds of sysfs and sysctl entries are not ours to test.
	filter_stacks "$1" reject "${SPARED:-register_netdevice}"
	override "$FAULTS/$1/probability" 0
	case $1 in
	failslab)
		# Nor is what kmemleak and the other checkers allocate for themselves.
		override $FAULTS/failslab/cache-filter Y
		for cache in /sys/kernel/slab/{kmalloc-,skbuff_,ib_mad}*; do
			[[ ! -e $cache ]] || override "$cache/failslab" 1
		done
		;;
	fail_page_alloc)
		override $FAULTS/fail_page_alloc/min-order 0
		;;
	esac
}

# attempt SOURCE OPERATION
attempt()
{
	"before_$2"
	write "$FAULTS/$1/probability" 100
	"try_$2"
	write "$FAULTS/$1/probability" 0
	"after_$2"
}

has_fired()
{
	(($(<"$FAULTS/$1/times") == 0))
}

# A call fails when the source's count of calls is a multiple of "interval".
# That count cannot be read or reset, but it stops at the failure. So it is
# known as long as every armed fault is made to fire.
arm()
{
	local count

	count=$(<"$FAULTS/$1/interval")
	write "$FAULTS/$1/interval" $((count > 1 ? count + $2 : $2))
	write "$FAULTS/$1/times" 1
}

# sweep SOURCE OPERATION: fail its first call, then its second, and so on.
sweep()
{
	local call=1 next=$IPOR_FAULT_START stride=$IPOR_FAULT_STRIDE failures=0 extra

	[[ $1 != "$VERBS" ]] || next=2 stride=1
	echo "$2, $1: failing calls 1, $next, $((next + stride)) and so on"
	for ((; ; call = next, next += stride, failures++)); do
		echo "failing call $call of $2" >/dev/kmsg
		arm "$1" "$call"
		attempt "$1" "$2"
		has_fired "$1" || break
	done
	for ((extra = 0; extra < 10 * IPOR_FAULT_STRIDE; extra++)); do
		has_fired "$1" || attempt "$1" "$2"
	done
	has_fired "$1"
	echo "$2 survived $failures failures from $1"
	expect $failures -gt 0
}

a_reaches_b()
{
	wait_for pings a "${IP4[b]}" -W 0.3
}

before_create()
{
	: >"$TMP/error"
}

try_create()
{
	LINK=ib1 add_link a 2>"$TMP/error" || expect "$(<"$TMP/error")" '=~' \
		'^(Error: (The device gave no|Cannot listen)|.*Cannot allocate memory)'
}

after_create()
{
	[[ ! -s $TMP/error ]] || LINK=ib1 add_link a
	ip_on a link del ib1
}

# This covers the broadcast join and a path query too.
before_up()
{
	ip_on a link set ib0 down
	wait_for has_no_send_qps
}

# Only the QP in the link's address outlasts a stop.
has_no_send_qps()
{
	(($(ud_qps | grep -c ipor) == 1))
}

try_up()
{
	ip_on a link set ib0 up
	wait_for has_carrier a
	a_reaches_b
}

after_up()
{
	a_reaches_b
}

before_down()
{
	try_up
}

try_down()
{
	before_up
}

# If a freed buffer is still posted, KASAN sees this packet land in it.
after_down()
{
	not pings b "${IP4[a]}" -W 0.1 >/dev/null
	try_up
}

# Host a listens to a new group, and b sends to it.
before_join()
{
	GROUP=239.1.$((++JOINS / 256)).$((JOINS % 256))
}

try_join()
{
	ip_on a address add "$GROUP/32" dev ib0 autojoin
	wait_for pings b "$GROUP" -I ib0 -W 0.3
}

after_join()
{
	ip_on a address del "$GROUP/32" dev ib0
}

# A new start forgets the backoff that earlier failures have built up.
before_connect()
{
	ip_batch a <<-EOF
		link set ib0 down type ipor mode datagram
		link set ib0 up
	EOF
	a_reaches_b
	wait_for not holds_qps b 'type RC'
}

# Host b stays in datagram mode: it refuses a lane, and accepts RFC 4755.
try_connect()
{
	ip_on a link set ib0 type ipor mode connected
	after_connect
}

after_connect()
{
	wait_for pings_by_rc "$(port_counter a tx_rc)"
}

pings_by_rc()
{
	pings a "${IP4[b]}" -W 0.3 -s 3000 && port_counter_above a tx_rc "$1"
}

# The pool of a receive ring may have a page to spare for one more buffer. But each
# new sending QP has a ring and a pool of its own, so every attempt allocates pages.
before_resize()
{
	RING=$((RING == 17 ? 16 : 17))
	OLD_QPS=$(ud_qps)
}

ud_qps()
{
	rdma resource show qp link "${DEVICE[a]}/1" type UD
}

has_new_qps()
{
	[[ $(ud_qps) != "$OLD_QPS" ]]
}

try_resize()
{
	if on a ethtool -G ib0 tx "$RING" rx "$RING"; then
		wait_for has_new_qps
	else
		# The old rings stay, so the next attempt asks for the same again.
		RING=$((RING == 17 ? 16 : 17))
	fi
	expect "$(on a ethtool -g ib0 | sed -n '/^Current/,$s/^TX:\s*//p')" = "$RING"
	a_reaches_b
}

after_resize()
{
	a_reaches_b
}

# sweep_all OPERATION SOURCE...
sweep_all()
{
	local source JOINS=0 RING=16

	for source in "${@:2}"; do
		aim "$source"
		sweep "$source" "$1"
	done
}

test_create()
{
	start_quiet_hosts
	sweep_all create $VERBS failslab fail_page_alloc
}

test_up()
{
	start_quiet_hosts
	sweep_all up $VERBS failslab fail_page_alloc
}

test_down()
{
	start_quiet_hosts
	sweep_all down $VERBS
}

test_join()
{
	start_quiet_hosts
	sweep_all join $VERBS failslab
}

test_resize()
{
	start_quiet_hosts
	sweep_all resize $VERBS failslab fail_page_alloc
}

test_connect()
{
	start_quiet_hosts
	# The next case covers filling a ring, with a quarter of the calls.
	SPARED=ipor_rq_fill sweep_all connect $VERBS failslab fail_page_alloc
}

test_connect_without_srq()
{
	start_quiet_hosts lean=1
	sweep_all connect $VERBS failslab
}

test_netdev_cannot_be_registered()
{
	start_quiet_hosts
	aim_faults failslab netdev_register_kobject
	override $FAULTS/failslab/interval 1
	override $FAULTS/failslab/times 1
	override $FAULTS/failslab/probability 100
	LINK=ib1 not add_link a
	has_fired failslab
	LINK=ib1 add_link a
	ip_on a link del ib1
}

run_tests "$@"
