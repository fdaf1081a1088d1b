#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each way to install in install.rst. "run" prepares the guest's files: a fresh
# clone, one that is built already, and packages of an older version.

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/../lib/ipor.sh"
# shellcheck source=selftests/lib/manual.sh
source "$SELFTESTS/lib/manual.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"
# shellcheck source=selftests/install/compiler.sh
source "$SELFTESTS/install/compiler.sh"

WORK=${IPOR_TEST_WORK:?use selftests/install/run}
MODULES=/lib/modules/$(uname -r)

# Nothing of the checkout's may be found.
unset IP_LIB_DIR
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
share_compiler_cache "$WORK"
export DEBIAN_FRONTEND=noninteractive

# Only those that the cases load, since depmod reads every one each time.
set_modules_aside()
{
	mkdir "$TMP/kernel"
	modprobe -a --show-depends ipor rdma_rxe veth bridge crc32_generic |
		awk '$1 == "insmod" && $2 !~ /\/ipor.ko/ { print $2 }' | sort -u |
		xargs cp -t "$TMP/kernel"
	cp -P "$MODULES"/{build,modules.order,modules.builtin{,.modinfo}} "$TMP"
}

replace_modules()
{
	empty_folders /lib/modules
	mkdir "$MODULES"
	mv "$TMP"/{kernel,build,modules.*} "$MODULES"
	depmod
}

install_dkms()
{
	[[ ! -e /run/lab/dkms.installed ]] || return 0
	# With the host's sources and hooks apt would take minutes, and so would mandb.
	rm -rf /etc/apt/{sources.list*,apt.conf.d/*} /etc/dpkg/dpkg.cfg.d/* /var/lib/man-db/auto-update
	echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/yes
	dpkg -i "$LAB_PROGRAMS"/dkms/*.deb
	echo "dkms_tree=$WORK/dkms" >/etc/dkms/framework.conf
	# Its package scripts look only here.
	rm -r /var/lib/dkms
	ln -s "$WORK/dkms" /var/lib/dkms
	: >/run/lab/dkms.installed
}

# From here on, whatever is written to /etc or /usr lands in $WRITTEN.
record_writes()
{
	local dir layers

	layers=$(mktemp -dp /run)
	WRITTEN=$layers/written
	for dir in etc usr; do
		mkdir -p "$layers"/{written,work}/$dir
		mount -t overlay overlay /$dir \
			-o "lowerdir=/$dir,upperdir=$WRITTEN/$dir,workdir=$layers/work/$dir"
		defer umount -l /$dir
	done
}

carries_iperf3()
{
	local host

	not test -e /sys/module/ipor
	add_rxe_switch
	for host in a b; do
		add_rxe_port $host
		add_host $host
		ip link add ib0 netns ipor-$host parentdev rxe_$host type ipor mode connected
		link_up $host
	done
	wait_for pings a "${IP4[b]}"
	expect "$(ip_on a -d link show ib0)" '=~' 'mode connected .*state running'
	spawn on b iperf3 --server --one-off
	wait_for listening b tcp 5201
	on a iperf3 --client "${IP4[b]}" --time 1 --json >"$TMP/iperf3"
	expect "$(jq .end.sum_received.bytes "$TMP/iperf3")" -gt 0
}

# completions WORD...: what bash offers for the last one
completions()
{
	bash -s -- "$@" <<-'EOF'
		source /usr/share/bash-completion/bash_completion
		__load_completion "$1"
		read -r _ _ function _ < <(complete -p "$1")
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		"$function" "$1" "${@: -1}" "${@: -2:1}"
		echo "${COMPREPLY[*]}"
	EOF
}

# has_tools PREFIX UNITS EXAMPLES
has_tools()
{
	ipor-sa check
	ls "$1"/share/man/{man4/ipor.4,man8/ipor{,-check,-sa}.8}* "$3/ipor-dropin.conf"
	grep -x "ExecStart=$1/sbin/ipor-sa .*" "$2/ipor-sa.service"
	expect "$(completions ipor-sa --device rxe)" = 'rxe_a rxe_b'
	expect "$(completions ipor-sa show --)" = '--json --socket'
	expect "$(completions ipor s)" = show
	ip link add ib7 parentdev rxe_a type ipor
	expect "$(completions ipor show '')" = ib7
	expect "$(ipor show ib7)" '=~' ib7
}

# Neither a test module, nor a service or an option that nobody asked for
installed_no_more()
{
	expect "$(find "$MODULES/updates" -type f -printf %f)" = ipor.ko
	expect "$(find "$WRITTEN/etc" ! -type d)" = ""
}

nothing_is_left()
{
	expect "$(find "$WRITTEN" ! -type d -o -name '*ipor*')" = ""
	expect "$(find "$MODULES/" "$WORK/dkms" /var/lib/{dpkg/info,systemd} -name '*ipor*')" = ""
	refuses 'unknown device type' ip link add ib0 parentdev rxe_a type ipor
}

prepare()
{
	unpack bash-completion
	install_dkms
	set_modules_aside
	record_writes
	replace_modules
	refuses 'not found' modinfo ipor
}

# has_version VERSION: it is the only one on disk.
has_version()
{
	expect "$(dkms status ipor)" = "ipor/$1, $(uname -r), $(uname -m): installed"
	expect "$(echo /usr/src/ipor-*)" = "/usr/src/ipor-$1"
	expect "$(modinfo -F version ipor)" = "$1"
	expect "$(ipor --version)" = "ipor $1"
}

# A host in drop-in mode, and with its own ipor-sa.conf, takes the new packages.
upgrade_packages()
{
	local files=(/etc/ipor-sa.conf /etc/modprobe.d/ipor-dropin.conf) package

	echo 'domain 0xffff mtu 1024' >"${files[0]}"
	cp /usr/share/doc/ipor-tools/examples/ipor-dropin.conf "${files[1]}"
	cksum "${files[@]}" >"$TMP/sums"
	modprobe ipor

	cd "$WORK/built"
	follow install deb-install
	has_version "$IPOR_TEST_VERSION"
	cksum "${files[@]}" | diff "$TMP/sums" -
	for package in ipor-dkms ipor-tools; do
		zcat /usr/share/doc/$package/changelog.gz | cmp - CHANGELOG
	done

	expect "$(</sys/module/ipor/version)" = 0.1.0
	follow install reload
	expect "$(</sys/module/ipor/version)" = "$IPOR_TEST_VERSION"
	expect "$(</sys/module/ipor/parameters/dropin)" = Y
	modprobe -r ipor
	rm "${files[@]}"
}

test_packages()
{
	prepare
	cd "$WORK/old"
	follow install deb-install
	has_version 0.1.0
	upgrade_packages
	installed_no_more
	carries_iperf3
	has_tools /usr /lib/systemd/system /usr/share/doc/ipor-tools/examples
	follow install deb-remove
	nothing_is_left
}

test_rpms()
{
	local rpm=(rpm --dbpath "$TMP/rpmdb" --nodeps)

	prepare
	"${rpm[@]}" -i "$WORK"/built/build/ipor-*.rpm
	installed_no_more
	ls /usr/share/doc/ipor-{dkms*,tools}/CHANGELOG
	IP_LIB_DIR=$(rpm -E '%{_libdir}')/ip carries_iperf3
	expect "$(ipor-check --no-test)" =~ 'Port rxe_a/1'
	modprobe -r ipor
	"${rpm[@]}" -e ipor-dkms ipor-tools
	nothing_is_left
}

test_dkms()
{
	prepare
	cd "$WORK/clone"
	follow install dkms-install
	installed_no_more
	carries_iperf3
	has_tools /usr/local /usr/local/lib/systemd/system /usr/local/share/doc/ipor
	follow install dkms-remove
	nothing_is_left
}

test_make()
{
	prepare
	# Only at the path where they were made are its objects up to date.
	mount --bind --mkdir "$WORK/built" "$IPOR_TEST_BUILD"
	cd "$IPOR_TEST_BUILD"
	follow install make-install
	installed_no_more
	carries_iperf3
	has_tools /usr/local /usr/local/lib/systemd/system /usr/local/share/doc/ipor
	follow install make-remove
	cd /
	umount "$IPOR_TEST_BUILD"
	rm -r "$WORK/dkms/ipor"
	nothing_is_left
}

run_tests "$@"
