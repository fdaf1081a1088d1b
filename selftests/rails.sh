#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recipes of segments.rst for two rails, as they stand.
# lab-options: --connectx 5 --icount

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/manual.sh
source "$SELFTESTS/lib/manual.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

# The nodes whose adapters are the hosts' second ones
declare -A SECOND=([a]=c [b]=standby)
ADDRESS=203.0.113.2
# So many leave a rail unused once in millions of runs.
FLOWS=24

# recipe HOST BLOCK
recipe()
{
	follow segments "$2" on_network "$1" env "N=${NUMBER[$1]}" "PEER=$((3 - NUMBER[$1]))"
}

start_rails()
{
	local host

	start_subnet hcas=5 auto auto
	for host in a b; do
		ip link add ib1 netns ipor-$host parentdev "${DEVICE[${SECOND[$host]}]}" type ipor
		defer remove_link ib1 -n ipor-$host
		ip_batch $host <<-EOF
			address add 198.51.100.${NUMBER[$host]}/24 dev ib1
			link set ib1 up
		EOF
		recipe $host rails
	done
	wait_for pings a 198.51.100.2
}

# lane_messages LINK: those that b has received there
lane_messages()
{
	on b ethtool -S "$1" | sed -n 's/^ *rx_lane_packets: //p'
}

# carried_more LINK COUNT
carried_more()
{
	(($(lane_messages "$1") > $2))
}

both_rails_carry_lanes()
{
	local link

	for link in ib0 ib1; do
		wait_for carried_more $link $(($(lane_messages $link) + 50))
	done
}

# The flows outlive a cut cable at the sender and one at the receiver, on different rails.
survives_cut_cables()
{
	local flows node

	wait_for pings a $ADDRESS
	spawn "$SELFTESTS/lib/pauses.py" $FLOWS a b $ADDRESS >"$TMP/pauses"
	flows=$!
	wait_for grep -q ready "$TMP/pauses"
	both_rails_carry_lanes
	for node in a "${SECOND[b]}"; do
		set_port "$node" link down
		# A flow that waits for the cable to return stands still for too long.
		sleep 1.5
		set_port "$node" link up
		sweep_subnet
		both_rails_carry_lanes
	done
	kill -USR1 $flows
	wait_for grep -x '[0-9]*' "$TMP/pauses"
	echo "longest pause: $(tail -n 1 "$TMP/pauses") ms"
	expect "$(tail -n 1 "$TMP/pauses")" -lt 1000
}

has_both_next_hops()
{
	[[ $(ip_on "$1" route show proto bird) == *ib0*ib1* ]]
}

test_multipath_routes()
{
	local host

	unpack bird2
	empty_folders /etc/bird
	start_rails
	for host in a b; do
		recipe $host multipath
		recipe $host bird
		spawn on_network $host bird -f -s "$TMP/$host.ctl"
		wait_for birdc -s "$TMP/$host.ctl" show status
	done
	wait_for has_both_next_hops a
	wait_for has_both_next_hops b
	survives_cut_cables
}

test_bond_of_segments()
{
	modprobe bonding max_bonds=0
	start_rails
	recipe a bond
	recipe b bond
	survives_cut_cables
}

run_tests "$@"
