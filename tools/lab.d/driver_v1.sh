# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# A driver from git's history that speaks only version 1 of lanes, as ipor_v1.ko.

V1_COMMIT=01704b34d08cc1aa60a0e3af608e0ed471819c6e

# It loads beside ipor.ko, so it needs its own names for the module, the link kind,
# the netlink family, the workqueue and the tracepoints. None is sent to a peer.
V1_RENAMES='
	s/^(obj-m \+= )?ipor(\.o|-y)/\1ipor_v1\2/
	s/"ipor"/"ipor_v1"/
	s/(TRACE_SYSTEM |\btrace_)ipor/&_v1/
	/^(TRACE|DECLARE|DEFINE)_EVENT/s/ipor/&_v1/g
'

build_driver_v1()
{
	git -C "$top" cat-file -e "$V1_COMMIT^{commit}" ||
		die "--driver-v1 needs commit $V1_COMMIT; use a clone with all its history"
	say "building the driver of ${V1_COMMIT:0:7} in $PWD"
	rm -rf ./*
	mkdir src
	git -C "$top" archive $V1_COMMIT Kbuild include net ulp | tar -xC src
	sed -i '/^obj-.*\/$/d' src/Kbuild
	find src -type f -exec sed -Ei "$V1_RENAMES" {} +
	make -s -C "$kernel_dir/kdir" M="$PWD/src" -j"$(nproc)" \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules
	strip --strip-debug -o ipor_v1.ko src/ipor_v1.ko
	rm -r src
}

prepare_driver_v1()
{
	local name

	name=driver-v1-$(digest <<<"$V1_COMMIT $V1_RENAMES $release")
	cached "$name" build_driver_v1
	export LAB_DRIVER_V1=$cache/$name/ipor_v1.ko
}
