# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Emulated ConnectX adapters. The model is a shared object that is preloaded into
# Debian 13's QEMU, whose binary and headers are cached together.

# shellcheck disable=SC2034
MAX_ADAPTERS=24
FIRST_ADAPTER_SLOT=5

build_connectx()
{
	prepare_newer_qemu
	mkdir -p "$top/build/connectx"
	flock "$top/build/connectx" make -s -j"$(nproc)" -C "$top/lab/connectx" \
		O="$top/build/connectx" QEMU_INCLUDE="$qemu_dir/include" \
		MLX5_INCLUDE="$cache/source/include/linux/mlx5" >&2
	flock "$top/build/connectx" make -s -C "$top/lab/connectx/guest" >&2
}

add_adapters()
{
	local i

	qemu+=(-machine q35)
	((icount == 0)) || qemu+=(-device instruction-meter)
	if ((iommu)); then
		qemu+=(-device intel-iommu)
		KERNEL_ARGS+=(intel_iommu=on iommu.strict=1)
	fi
	for ((i = 0; i < connectx; i++)); do
		qemu+=(-device "connectx,addr=$(printf %x $((FIRST_ADAPTER_SLOT + i)))")
	done
}
