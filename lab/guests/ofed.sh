# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# A stand-in for OFED: Linux 6.12's own RDMA core and rxe, built out of tree with
# changed structs. A module that was built for the kernel's does not load beside them.

OFED_MODULES=(drivers/infiniband/{core/ib_{core,cm,uverbs},sw/rxe/rdma_rxe}.ko)

# build_ofed KERNEL_DIR: makes a kernel's folder, with OFED's tree in ofa_kernel/.
build_ofed()
{
	local tree=$PWD/ofa_kernel modules

	say "building a stand-in for OFED in $PWD"
	rm -rf ./*
	mkdir -p "$tree/include/linux" lib/modules
	env -C "$cache/source" cp -r --parents -t "$tree" include/{,uapi/}rdma \
		drivers/infiniband/{core,sw/rxe}
	sed -Ei 's/^struct ib_(device|qp|wc) \{$/&\n\tu64 ofed_only;/' "$tree/include/rdma/ib_verbs.h"
	: >"$tree/include/linux/compat-2.6.h"
	cat >"$tree/Kbuild" <<-EOT
		NOSTDINC_FLAGS += -I$tree/include -I$tree/include/uapi
		obj-m += drivers/infiniband/core/ drivers/infiniband/sw/rxe/
	EOT
	make -s -C "$1/kdir" M="$tree" -j"$(nproc)" CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-g0 \
		"${OFED_MODULES[@]}"

	modules=$(realpath "$1/modules")
	cp -al "$modules" lib/modules
	ln -s "lib/modules/${modules##*/}" modules
	ln -s "$1"/{kdir,vmlinuz} .
	rm -r modules/kernel/drivers/infiniband
	env -C "$tree" cp --parents -t "$PWD/modules/kernel" "${OFED_MODULES[@]}"
	rm -r "$tree"/{Kbuild,drivers}
	# OFED has this header too, and not the kernel's internal one of that name.
	env -C "$cache/source" cp --parents -t "$tree" include/uapi/linux/net_tstamp.h
}
