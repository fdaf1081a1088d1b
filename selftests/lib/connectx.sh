# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The adapters of lib/subnet.sh, from "tools/lab --connectx N". A case fails if
# one of them met something that firmware would refuse.

DEVICE=([a]=mlx5_0 [b]=mlx5_1 [c]=mlx5_2 [sm]=mlx5_3 [standby]=mlx5_4)
MLX5_CORE=/sys/bus/pci/drivers/mlx5_core

# adapter NODE NAME[=VALUE]...: its settings and counters
adapter()
{
	connectx "${DEVICE[$1]#mlx5_}" "${@:2}"
}

pci_address()
{
	printf '0000:00:%02x.0' $((5 + $1))
}

# commands_run NODE NAME: how often mlx5 has given its firmware that command
commands_run()
{
	cat "/sys/kernel/debug/mlx5/$(pci_address "${DEVICE[$1]#mlx5_}")/commands/$2/n"
}

# add_adapters [hcas=N]: the driver gets 4, or that many.
add_adapters()
{
	local count=4 i driver

	[[ $* =~ ^(hcas=([0-9]+))?$ ]] || fail "a ConnectX has no '$*'"
	count=${BASH_REMATCH[2]:-$count}
	((count <= LAB_CONNECTX)) || fail "needs tools/lab --connectx $count"
	for ((i = 0; i < LAB_CONNECTX; i++)); do
		driver=
		((i < count)) || driver=none
		write "/sys/bus/pci/devices/$(pci_address $i)/driver_override" "$driver"
	done
	defer reset_adapters "$count"
	defer remove_adapters
	modprobe mlx5_ib
	for ((i = 0; i < count; i++)); do
		[[ -e $MLX5_CORE/$(pci_address $i) ]] || write "$MLX5_CORE/bind" "$(pci_address $i)"
	done
}

# Loading mlx5 takes longer than most cases, so it stays. Unbinding resets the firmware.
remove_adapters()
{
	local device

	for device in "$MLX5_CORE"/0000:*; do
		[[ ! -e $device ]] || write "$MLX5_CORE/unbind" "${device##*/}" || return
	done
	# Nothing may keep the modules from unloading. mlx5_ib holds mlx5_core.
	prints $'1\n0' cat /sys/module/mlx5_{core,ib}/refcnt
}

reset_adapters()
{
	local i errors status=0

	for ((i = 0; i < $1; i++)); do
		errors=$(connectx $i errors reset)
		((errors == 0)) && continue
		echo "adapter $i counted $errors errors, which QEMU has printed"
		status=1
	done
	return $status
}

port_counter()
{
	adapter "$1" "$2"
}

# set_port NODE link|drop_packets|drop_mads VALUE
set_port()
{
	case $2-$3 in
	link-up) adapter "$1" cable=1 ;;
	link-down) adapter "$1" cable=0 ;;
	drop_packets-*) adapter "$1" loss_ppm=$(($3 * 10000)) ;;
	drop_mads-*) adapter "$1" mad_loss_ppm=$(($3 * 10000)) ;;
	*) fail "a ConnectX has no '$2'" ;;
	esac
}

# set_plugged NODE 0|1
set_plugged()
{
	local file=(unbind bind)

	write "$MLX5_CORE/${file[$2]}" "$(pci_address "${DEVICE[$1]#mlx5_}")"
}

# without_enhanced_ipoib NODE, before add_fabric: stock then uses verbs, and takes RC.
without_enhanced_ipoib()
{
	adapter "$1" enhanced=0
}
