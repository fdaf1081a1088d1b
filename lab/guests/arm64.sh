# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# An arm64 guest has Debian's arm64 programs laid over the host's files, and the
# checkout's tools laid over those.

ARM64_PACKAGES=(
	bash coreutils dash diffutils findutils gawk grep mawk mount sed sysvinit-utils tar
	libc-bin util-linux
	ethtool ibverbs-providers ibverbs-utils infiniband-diags iproute2 iputils-ping jq python3
	rdmacm-utils socat tcpdump
	libc6-dev libibumad-dev libibverbs-dev libjson-c-dev libmnl-dev
)
ARM64_TOOLS=(iproute2/link_ipor.so ipor/ipor ipor-sa/ipor-sa)

# configure_arm64 PAGE_SIZE: enough of a tree to compile against
configure_arm64()
{
	configure_kernel arm64 "CONFIG_ARM64_${1}_PAGES=y"
	make_kernel -s prepare
}

# Sets kernel_dir. Compiling against it needs no kernel.
prepare_arm64()
{
	local name

	install_packages arm64
	cross=aarch64-linux-gnu-
	# shellcheck disable=SC2034
	arch=arm64
	name=$kernel-$(config_of arm64 | digest)
	kernel_dir=$cache/$name
	cached "$name" configure_arm64 "$(tr k K <<<"${kernel#*-}")"
	[[ $action != kdir ]] || return 0

	install_packages arm64-guest
	cached "$name/built" build_kernel "$kernel_dir" Image
	name=arm64-root-$(digest <<<"${ARM64_PACKAGES[*]} ${BASE_PROGRAMS[*]}")
	cached "$name" unpack_arm64_root
	arm64_root=$cache/$name/root
}

unpack_arm64_root()
{
	say "unpacking Debian's arm64 programs into $PWD"
	rm -rf ./*
	APT_ARCH=arm64 private_apt deb bookworm
	mkdir root
	cd root || exit
	unpack_with_dependencies "${ARM64_PACKAGES[@]}" "${BASE_PROGRAMS[@]}"
	merge_usr
	ln -s usr/lib lib
	rm -r usr/share/{doc,locale,man}
	cd ..
	rm -r apt
}

build_arm64_tools()
{
	local tool

	for tool in "${ARM64_TOOLS[@]}"; do
		PKG_CONFIG_SYSROOT_DIR=$arm64_root \
			PKG_CONFIG_LIBDIR=$arm64_root/usr/lib/${cross%-}/pkgconfig \
			make -s -C "$build/src/tools/${tool%/*}" "${tool#*/}" \
			CC="${cross}gcc --sysroot=$arm64_root"
	done
	make -s -C "$build/src/selftests" bulk CC="${cross}gcc --sysroot=$arm64_root"
}

# preload_arm64_tools DIR
preload_arm64_tools()
{
	mkdir -p "$1$top/tools"
	env -C "$build/src/tools" cp --parents -t "$1$top/tools" "${ARM64_TOOLS[@]}"
	env -C "$build/src" cp --parents -t "$1$top" selftests/bulk
}

# shellcheck disable=SC2034
arm64_options()
{
	qemu=(qemu-system-aarch64 -machine virt -cpu cortex-a57 -accel "tcg,thread=$threads"
	      -virtfs "local,mount_tag=arm64,path=$arm64_root,readonly=on,security_model=none")
	console=ttyAMA0
}
