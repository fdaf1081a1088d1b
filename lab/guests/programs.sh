# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Debian's programs that are only unpacked: installing them on the host would
# start services, or hook into its initramfs or its kernel upgrades.

# Every guest has these. Their files are in $base/root.
BASE_PROGRAMS=(busybox-static iperf3 kmod opensm procps rsync udev)

# For each of these, $LAB_PROGRAMS/NAME holds its package and those of its
# dependencies that the host lacks, and NAME.tar their files, for a test to lay
# over its root.
GUEST_PROGRAMS=(
	bash-completion bird2 containernetworking-plugins dbus dkms dnsmasq-base dracut-core
	keepalived network-manager nfs-kernel-server nftables systemd udhcpc
)

fetch_base()
{
	say "unpacking ${BASE_PROGRAMS[*]} into $PWD"
	rm -rf ./*
	mkdir root bin
	cd root || exit
	unpack_packages "${BASE_PROGRAMS[@]}"
	merge_usr
	rm -r usr/share usr/lib/{udev/hwdb.d,systemd/system} etc/init.d

	# The host runs these itself.
	mv usr/bin/{busybox,rsync} ../bin
	ln -sr usr/bin/kmod ../bin/depmod
	ln -sr usr/bin/kmod ../bin/modprobe
	cd ..
}

# download_into DIR PACKAGE...: with the dependencies that the host lacks. The
# .deb files stay in the current folder.
download_into()
{
	local deb

	apt-get -s --reinstall --no-install-recommends install "${@:2}" |
		awk '$1 == "Inst" { print $2 }' | xargs apt-get -qq download ||
		die "could not download ${*:2}; run \"apt-get update\" and try again"
	for deb in *.deb; do
		[[ " ${BASE_PROGRAMS[*]} " == *" ${deb%%_*} "* ]] || dpkg-deb -x "$deb" "$1"
	done
}

# unpack_apart "PACKAGE...": prints the folder, from which a guest can run them.
unpack_apart()
{
	local name packages

	read -ra packages <<<"$1"
	name=unpacked-$(digest <<<"${packages[*]}")
	cached "$name" download_into root "${packages[@]}"
	echo "$cache/$name/root"
}

fetch_program()
(
	mkdir -p "$1/root"
	cd "$1" || exit
	download_into root "$1"
	rm -rf root/usr/share/{doc,locale,man}
	tar -cf "../$1.tar" --owner=0 --group=0 -C root .
	rm -r root
)

fetch_programs()
{
	local program

	say "downloading ${GUEST_PROGRAMS[*]} into $PWD"
	rm -rf ./*
	for program in "${GUEST_PROGRAMS[@]}"; do
		fetch_program "$program"
	done
}

prepare_base()
{
	local name

	name=base-$(digest <<<"${BASE_PROGRAMS[*]}")
	cached "$name" fetch_base
	base=$cache/$name
	PATH=$base/bin:$PATH
}

prepare_programs()
{
	local name

	name=programs-$(digest <<<"${GUEST_PROGRAMS[*]}")
	cached "$name" fetch_programs
	export LAB_PROGRAMS=$cache/$name
}
