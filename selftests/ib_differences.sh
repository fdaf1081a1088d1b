#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same commands under stock and in drop-in mode. The manual lists what differs.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"

# With no SM there is no carrier, and so nothing changes by itself.
COMMANDS=$(
	cat <<-'EOF'
		true
		echo 0x8001 >ib0/create_child
		echo 0x8001 >ib0/create_child
		echo 0 >ib0/create_child
		echo 0x8002 >ib0/delete_child
		ip link add child link ib0 type ipoib pkey 2 mode connected umcast 1
		ip link add other link ib0.8001 type ipoib
		ip link add small mtu 1500 link ib1 type ipoib; ip link del small
		ip link set ib0 up
		ip link set ib0.8001 down
		ip link set ib0 address "$(<ib0/address)"
		ip link set ib0 down
		ip link set ib0 address "$(<ib0/address)"
		ip link set ib0 address "$(cut -c-36 ib0/address)02:00:00:00:00:00:00:07"
		ip link set ib0 address "$(cut -c-36 ib0/address)00:00:00:00:00:00:00:00"
		ip link set ib0 address "00:00:00:01:$(cut -c13- ib0/address)"
		echo 3 >ib0/create_child
		ip link set ib1 mtu 1500
		echo connected >ib1/mode
		ip link set ib1 mtu 9000
		echo connected >ib1/mode
		echo datagram >ib1/mode
		ip link set ib1 mtu 9000
		ip link set ib1 type ipoib mode connected
		ip link set ib1 mtu 65521
		echo nonsense >ib1/mode
		echo 1 >ib1/umcast
		ip link set ib1 vf 0 node_guid 02:00:00:00:00:00:00:01
		ip link set ib1 vf 1 port_guid 02:00:00:00:00:00:00:02
		ip link set ib1 vf 1 state enable
		ip link set ib1 vf 2 state enable
		ip link set ib1 promisc on allmulticast on
		ip link set ib1 name renamed
		ip link del ib0
		ip link del child
		echo 0x8001 >ib0/delete_child
	EOF
)

# The kernel's linkwatch can take a second to notice that a link has no carrier.
states_are_known()
{
	not grep -x unknown /sys/class/net/[^l]*/operstate
}

# record FOLDER: what each command does, for lib/differences.py
record()
(
	local command step=100 status

	mkdir "$1"
	cd /sys/class/net
	while read -r command; do
		echo "$command" >"$1/$step.command"
		status=0
		eval "$command" 2>/dev/null || status=$?
		echo $status >"$1/$step.result"
		wait_for states_are_known
		ip -s -d -j link show type ipoib >"$1/$step.json"
		grep -s '' [^l]*/* >"$1/$step.sysfs" || true
		step=$((step + 1))
	done <<<"$COMMANDS"
)

test_manual_lists_every_difference()
{
	add_fabric hcas=2 sriov=1
	modprobe ib_ipoib
	record "$TMP/stock"
	# The adapters remember their virtual functions.
	rmmod ib_ipoib softib
	modprobe softib hcas=2 sriov=1
	load_dropin
	record "$TMP/ipor"
	grep -q '"port.guid":"02:00:00:00:00:00:00:02"' "$TMP/ipor/130.json"

	python3 -IS "$SELFTESTS/lib/differences.py" "$TMP"/{stock,ipor} | tee "$TMP/found"
	# shellcheck disable=SC2016
	sed -n '/^\.\. differences/,/^\.\. end/p' "$SELFTESTS/../Documentation/dropin.rst" |
		grep -oP '^``\K[^`]+' | sort >"$TMP/listed"
	# Stock's queue has the kernel's default length there too.
	[[ $(uname -r) != 7.* ]] || sed -i '/txqlen\|tx_queue_len/d' "$TMP/listed"
	cut -f1 "$TMP/found" | sort | diff "$TMP/listed" -
}

run_tests "$@"
