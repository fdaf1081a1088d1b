# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Linux 5.10 comes from Debian 11. Linux 7 comes from Debian 13's backports, and needs
# Debian 13's compiler. Parallel processors and ConnectX adapters need its QEMU.
# All are only unpacked, by an apt with sources and lists of its own.

# private_apt TYPES SUITE...: points apt's commands at the current folder, and
# fetches the lists. TYPES is "deb", or "deb deb-src".
private_apt()
{
	local mirror

	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' \
		'Codename: bookworm' | sed -n 1p)
	[[ $mirror ]] || die "apt's lists name no mirror of Debian 12; run apt-get update"

	mkdir -p apt/lists/partial
	cat >apt/debian.sources <<-EOT
		Types: $1
		URIs: $mirror
		Suites: ${*:2}
		Components: main
		Architectures: ${APT_ARCH:-amd64}
		Targets: Packages Sources
		Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
	EOT
	cat >apt/conf <<-EOT
		Dir::Etc::SourceList "$PWD/apt/debian.sources";
		Dir::Etc::SourceParts "/dev/null";
		Dir::State::Lists "$PWD/apt/lists";
		Dir::State::Status "/dev/null";
		Dir::Cache "$PWD/apt";
		APT::Architecture "${APT_ARCH:-amd64}";
		#clear APT::Update;
	EOT
	apt_options=(-c "$PWD/apt/conf")
	apt-get "${apt_options[@]}" -q --error-on=any update
}

# Gives kdir Debian 13's compiler, and that release's programs its C library.
use_trixie_compiler()
{
	local libs=$PWD/usr/lib/x86_64-linux-gnu program

	unpack_packages {gcc,cpp}-14-x86-64-linux-gnu libc6 libgmp10 libzstd1
	for program in usr/bin/*-gcc-14 usr/libexec/gcc/*/14/cc1 \
		kdir/{scripts/mod/modpost.real-lsb-64,tools/objtool/objtool.real-x86}; do
		patchelf --set-interpreter "$libs/ld-linux-x86-64.so.2" "$program"
		patchelf --force-rpath --set-rpath "$libs" "$program"
	done
	# The lab makes no BTF, so it needs no pahole and no warning about one.
	cat >>kdir/.kernelvariables <<-EOT
		CC = $PWD/usr/bin/x86_64-linux-gnu-gcc-14
		override PAHOLE_VERSION = \$(CONFIG_PAHOLE_VERSION)
	EOT
}

use_host_compiler()
{
	echo 'CC = gcc' >>kdir/.kernelvariables
}

# unpack_backport SERIES: the latest release of a series such as 7 or 7.3
unpack_backport()
{
	local releases release

	rm -rf ./*
	private_apt deb trixie trixie-backports
	releases=$(apt-cache "${apt_options[@]}" pkgnames linux-headers-7. |
		sed -n 's/^linux-headers-\(.*\)-common$/\1/p' | sort -V)
	release=$(grep "^${1/./\\.}[.+]" <<<"$releases" | tail -n 1) ||
		die "Debian 13's backports have no Linux $1, only ${releases//$'\n'/ }"

	say "unpacking Linux $release and its compiler into $PWD"
	unpack_packages linux-{base,binary-unsigned,modules,headers}-"$release"-amd64 \
		linux-{headers-"$release"-common,kbuild-"$release"}
	arrange_kernel
	use_trixie_compiler
	rm -r apt
}

unpack_bullseye()
{
	local packages

	rm -rf ./*
	private_apt deb bullseye
	mapfile -t packages < <(kernel_packages amd64)
	say "unpacking ${packages[*]} into $PWD"
	unpack_packages "${packages[@]}"
	rm -r apt
	arrange_kernel
	use_host_compiler
}

# Debian's patches change QEMU's structures, so only its own source fits the binary.
unpack_qemu_headers()
{
	apt-get "${apt_options[@]}" -qq source qemu-system-x86 >/dev/null
	mv qemu-*/include include
	cp -r qemu-*/host/include/generic/host include
	python3 qemu-*/scripts/qapi-gen.py -b -o include/qapi qemu-*/qapi/qapi-schema.json
	: >include/config-poison.h
	printf '#define CONFIG_%s 1\n' LINUX POSIX IOVEC ATOMIC64 INT128 TCG PLUGIN \
		>include/config-host.h
	rm -r qemu[-_]*
}

unpack_qemu()
{
	say "unpacking Debian 13's QEMU and its headers into $PWD"
	rm -rf ./*
	private_apt "deb deb-src" trixie
	unpack_with_dependencies qemu-system-x86
	unpack_qemu_headers
	rm -r apt
}

prepare_newer_qemu()
{
	cached qemu-trixie unpack_qemu
	qemu_dir=$cache/qemu-trixie
}

# use_newer_qemu [LOADER-OPTION...]: sets qemu to the command that starts it, with
# its own libraries and firmware.
use_newer_qemu()
{
	local usr libs

	prepare_newer_qemu
	usr=$qemu_dir/usr
	libs=$usr/lib/x86_64-linux-gnu
	# shellcheck disable=SC2034
	qemu=("$libs/ld-linux-x86-64.so.2" --library-path "$libs" "$@"
	      "$usr/bin/qemu-system-x86_64" -L "$usr/share/qemu" -L "$usr/share/seabios")
}
