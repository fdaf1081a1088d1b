# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Builds the driver against each x86-64 kernel of Debian 11 to 13, and keeps nothing.

# build_against PACKAGE COMPILER: any warning is a failure.
build_against()
(
	local packages

	mkdir "$work/$1"
	cd "$work/$1" || exit
	mapfile -t packages < <(kernel_dependencies "$1" | grep -v '^linux-image-')
	(unpack_packages "$1" "${packages[@]}" && arrange_headers && "use_$2_compiler") &>log &&
		copy_sources src && make -s -C kdir M="$PWD/src" -j"$(nproc)" KCFLAGS=-g0 \
		CONFIG_DEBUG_INFO_BTF_MODULES= IPOR_DROPIN=1 modules &>log &&
		! grep -qi 'warning:' log && return
	cat log >&2
	return 1
)

# build_against_offered REGEX COMPILER: the releases that apt knows
build_against_offered()
{
	local package

	for package in $(apt-cache "${apt_options[@]}" pkgnames linux-headers- |
			 grep -E '^linux-headers-[0-9]+\.[0-9]+\..*-amd64$' | grep -E "$1" | sort -V); do
		if build_against "$package" "$2"; then
			echo "ok ${package#linux-headers-}"
			built=$((built + 1))
		else
			echo "not ok ${package#linux-headers-}"
			failed=$((failed + 1))
		fi
		rm -rf "${work:?}/$package"
	done
}

# build_against_every_kernel REGEX
build_against_every_kernel()
{
	local built=0 failed=0

	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work" || exit
	build_against_offered "$1" host
	private_apt deb bullseye bookworm-backports >&2
	build_against_offered "$1" host
	private_apt deb trixie trixie-backports >&2
	build_against_offered "$1" trixie
	echo "$built built, $failed failed"
	((built && !failed))
}
