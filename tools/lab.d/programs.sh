# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Debian's programs that only guests may have: installing them on the host would
# start services, or hook into its kernel upgrades.
#
# For each, $LAB_PROGRAMS/NAME holds its package and those of its dependencies
# that the host lacks, and NAME.tar their files, for a test to lay over its root.

GUEST_PROGRAMS=(
	bash-completion dbus dkms dnsmasq-base network-manager nfs-kernel-server nftables systemd
)

fetch_program()
(
	mkdir -p "$1/root"
	cd "$1" || exit
	apt-get -s --reinstall --no-install-recommends install "$1" |
		awk '$1 == "Inst" { print $2 }' | xargs apt-get -qq download ||
		die "could not download $1; run \"apt-get update\" and try again"
	printf '%s\n' ./*.deb | xargs -I{} dpkg-deb -x {} root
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

prepare_programs()
{
	local name

	name=programs-$(sha256sum <<<"${GUEST_PROGRAMS[*]}" | cut -c-8)
	cached "$name" fetch_programs
	export LAB_PROGRAMS=$cache/$name
}
