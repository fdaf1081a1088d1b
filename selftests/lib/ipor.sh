# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Hosts with IPoR links: on rxe, on the guest's emulated ConnectX adapters, or on
# the RDMA ports that IPOR_TEST_PORTS lists, as in "mlx5_0/1 mlx5_0/2". The hosts
# take those in turn.

# shellcheck source=selftests/lib/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"
# shellcheck source=selftests/lib/hosts.sh
source "$SELFTESTS/lib/hosts.sh"
# shellcheck source=selftests/lib/bulk.sh
source "$SELFTESTS/lib/bulk.sh"
# shellcheck source=selftests/lib/rxe.sh
source "$SELFTESTS/lib/rxe.sh"

declare -A DEVICE PORT

if [[ ${LAB_CONNECTX-} ]]; then
	# shellcheck source=selftests/lib/subnet.sh
	source "$SELFTESTS/lib/subnet.sh"
	IPOR_TEST_PORTS='mlx5_0/1 mlx5_1/1 mlx5_2/1'
fi

# For cases that handle the underlay or the device itself
needs_rxe()
{
	[[ -z ${IPOR_TEST_PORTS-} ]] || skip "needs rxe"
}

# add_ports HOST...: a namespace and an RDMA port for each, but no link yet
add_ports()
{
	local host ports port

	if [[ ${LAB_CONNECTX-} && -z ${HAS_FABRIC-} ]]; then
		add_fabric hcas=4
		start_sm
	fi
	modprobe ipor
	read -ra ports <<<"${IPOR_TEST_PORTS-}"
	((${#ports[@]})) || [[ ${UNDERLAY_MTU-} ]] || add_rxe_switch 9000
	for host; do
		if ((${#ports[@]})); then
			port=${ports[(NUMBER[$host] - 1) % ${#ports[@]}]}
		else
			add_rxe_port "$host"
			port=rxe_$host/1
		fi
		DEVICE[$host]=${port%/*}
		PORT[$host]=${port#*/}
		add_host "$host"
	done
}

# add_link HOST [OPTION...]: its ib0, still down. Set LINK for another name. It gets
# a ConnectX's datapath if that is to be had, as a drop-in link would.
add_link()
{
	local words=(parentdev "${DEVICE[$1]}" type ipor)

	[[ ${LAB_KERNEL-} != 5.10 ]] || words=(type ipor device "${DEVICE[$1]}")
	words=("${LINK:-ib0}" netns "ipor-$1" "${words[@]}" port "${PORT[$1]}" "${@:2}")
	[[ ${LAB_CONNECTX-} ]] && ip link add "${words[@]}" datapath vendor 2>/dev/null && return
	ip link add "${words[@]}"
}

# start_link HOST [OPTION...]
start_link()
{
	add_link "$@"
	link_up "$1"
	wait_for has_carrier "$1"
}

# start_hosts MODE...: hosts a, b and c, as far as there are modes
start_hosts()
{
	local all=(a b c) host
	local hosts=("${all[@]:0:$#}")

	add_ports "${hosts[@]}"
	for host in "${hosts[@]}"; do
		start_link "$host" mode "$1"
		shift
	done
	for host in "${hosts[@]:1}"; do
		wait_for pings a "${IP4[$host]}"
	done
}

set_mode()
{
	on "$1" tee /sys/class/net/ib0/mode <<<"$2" >/dev/null
}
