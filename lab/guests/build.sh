# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Builds the checkout for one kernel, and what a guest needs to boot it.

# Before Linux 6.13 Kbuild writes a module's objects beside its sources, so
# each kernel gets a copy of them.
copy_sources()
{
	rsync -rcm --delete --exclude={/build,/.git,/probed.h,'*.mod.c','*-headers.h'} \
		--include={'*/','*.[ch]','*.awk',Kbuild,Makefile} --exclude='*' \
		"$top/" "$1"
}

# precompile_headers DIR: in that copy of the sources
precompile_headers()
{
	local rules

	rules=$(realpath "${BASH_SOURCE[0]%/*}/precompiled.mk")
	find "$1" -name Kbuild -exec sed -i "\$a include $rules" {} +
}

build_modules()
{
	local variables=(IPOR_TEST_MODULES=1)

	# softib needs Linux 6.1, and the kernel's own RDMA modules for OpenSM.
	case $kernel in
	5.10) variables=() ;;
	ofed) variables=(OFED_DIR="$kernel_dir/ofa_kernel") ;;
	# tools/lint reads these builds' warnings, so that CI compiles only once. It runs
	# kernel-doc itself, on all files at once.
	6.12 | 6.1 | 7) variables+=(W=1 cmd_checkdoc=) ;;
	esac
	[[ -z $cross ]] || variables+=(ARCH="$arch" CROSS_COMPILE="$cross")
	# Debugging information takes a quarter of the compiler's time.
	[[ $kernel == debug ]] || variables+=(KCFLAGS=-g0)
	copy_sources "$build/src"
	precompile_headers "$build/src"
	make -s -C "$kernel_dir/kdir" M="$build/src" -j"$(nproc)" \
		CONFIG_DEBUG_INFO_BTF_MODULES= IPOR_DROPIN=1 "${variables[@]}" modules
}

# These are the host's, also for an arm64 guest.
build_tools()
{
	local dir

	for dir in tools/iproute2 tools/ipor tools/ipor-sa lab/bench selftests; do
		[[ -e $top/$dir/Makefile ]] || continue
		flock "$top/$dir" make -s -C "$top/$dir"
	done
}

# The guest's /lib/modules: the kernel's own modules, and ours in extra/.
index_modules()
{
	local dir=$build/lib/modules/$release module

	mkdir -p "$dir/extra"
	ln -sfn "$kernel_dir"/modules/{kernel,modules.order,modules.builtin{,.modinfo}} "$dir"
	ln -sfn "$kernel_dir/kdir" "$dir/build"
	# Loading reads the whole file, which is mostly debugging information.
	find "$build/src" -name '*.ko' | while read -r module; do
		[[ $dir/extra/${module##*/} -nt $module ]] ||
			"${cross}strip" --strip-debug -o "$dir/extra/${module##*/}" "$module"
	done
	if [[ ! -e $dir/modules.dep ||
	      $(find -H "$dir"/{extra,modules.order} -newer "$dir/modules.dep") ]]; then
		depmod -C "$support/depmod.conf" -b "$build" "$release"
	fi
}

# Opening a file over 9p costs several round trips to QEMU, which makes starting
# a program five times slower. So the guest keeps the busiest ones in memory.
preload_programs()
{
	local programs

	mapfile -t programs < <(PATH=/usr/sbin:/usr/bin which bash cat cmp cut dmesg env \
		ethtool grep head ip ln mkdir mktemp mount nsenter ping rdma rm sed sleep socat ss \
		tail tc tee timeout)
	cp -a "$base/root" "$1"
	cp -P /bin /lib /lib64 /sbin "$1"
	ldd "${programs[@]}" "$1"/usr/{bin/kmod,sbin/opensm} | grep -oP '/\S+(?= \()' |
		sed 's|^/lib|/usr&|' | sort -u |
		xargs cp -L --parents -t "$1" /etc/ld.so.cache "${programs[@]}"
}

# pack_initramfs DIR: pack DIR, with what it takes to mount the host's root.
pack_initramfs()
{
	local module order=10

	if [[ $cross ]]; then
		preload_arm64_tools "$1/preload"
		cp "$arm64_root/usr/bin/busybox" "$1"
	else
		preload_programs "$1/preload"
		cp "$base/bin/busybox" "$1"
	fi
	mkdir "$1/modules"
	cp "$support/init" "$1"
	modprobe -C /dev/null -d "$build" -S "$release" -a --show-depends \
		virtio_pci virtio_console 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			cp "$module" "$1/modules/$((order++)).ko"
		done
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0)
}

build_checkout()
{
	mkdir -p "$build"
	(
		flock 9
		build_modules
		index_modules
		build_tools
		[[ -z $cross ]] || build_arm64_tools
	) 9>"$build/lock" >&2
}
