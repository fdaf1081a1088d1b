#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each way to install in install.rst. "run" prepares the guest's files: a fresh
# clone, one that is built already, and packages of an older version.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/../lib/ib.sh"
# shellcheck source=selftests/lib/manual.sh
source "$SELFTESTS/lib/manual.sh"
# shellcheck source=selftests/lib/modules.sh
source "$SELFTESTS/lib/modules.sh"
# shellcheck source=selftests/install/compiler.sh
source "$SELFTESTS/install/compiler.sh"

WORK=${IPOR_TEST_WORK:?use selftests/install/run}
BOOT_MODULES=(virtio_pci virtio_blk ext4 crc32c_generic)

# Nothing of the checkout's may be found.
unset IP_LIB_DIR
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
share_compiler_cache "$WORK"
export DEBIAN_FRONTEND=noninteractive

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
	ls "$1"/share/man/{man4/ipor.4,man8/ipor{,-check,-sa}.8}* "$3/ipor-sa.conf"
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

# prepare [MODULE...]: the case can load those too.
prepare()
{
	unpack bash-completion
	install_dkms
	set_modules_aside ipor ib_ipoib ib_umad softib rdma_rxe veth bridge crc32_generic "$@"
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

# switches_to DRIVER
switches_to()
{
	follow install switch
	expect "$(ethtool -i ib0)" =~ "driver: $1"
}

# with_adapters FUNCTION: it gets an InfiniBand fabric, which is gone afterwards.
with_adapters()
(
	DEFERRED=()
	trap run_deferred EXIT
	add_fabric
	defer unload ipor
	defer unload ib_ipoib
	"$@"
)

# stands_in ADD REMOVE: two commands
stands_in()
{
	switches_to ib_ipoib
	eval "$1"
	switches_to ipor
	eval "$2"
	switches_to ib_ipoib
}

# The links that were just made carry traffic between hosts a and b.
has_network()
{
	take_links
	expect "$(on a ethtool -i ib0)" =~ 'driver: ipor'
}

# A host with 0.1.0's file for drop-in mode, and its own ipor-sa.conf, takes the new packages.
upgrade_packages()
{
	local files=(/etc/ipor-sa.conf /etc/modprobe.d/ipor-dropin.conf) package

	echo 'domain 0xffff mtu 1024' >"${files[0]}"
	cp "$SELFTESTS/lib/ipor-dropin.conf" "${files[1]}"
	cksum "${files[@]}" >"$TMP/sums"
	start_sm
	add_host a
	add_host b
	modprobe ib_ipoib
	has_network

	cd "$WORK/built"
	follow install deb-install
	has_version "$IPOR_TEST_VERSION"
	cksum "${files[@]}" | diff "$TMP/sums" -
	for package in ipor-dkms ipor-tools; do
		zcat /usr/share/doc/$package/changelog.gz | cmp - CHANGELOG
	done
	talk_afresh a b

	expect "$(</sys/module/ipor/version)" = 0.1.0
	follow install reload
	expect "$(</sys/module/ipor/version)" = "$IPOR_TEST_VERSION"
	has_network

	follow install deb-dropin
	talk_afresh a b
	follow install migrate
	has_network
	expect "$(</sys/module/ib_ipoib/version)" = "$IPOR_TEST_VERSION"
	make_initramfs

	follow install deb-dropin-remove
	switches_to ib_ipoib
	rm "${files[0]}"
}

# As for a host that boots over InfiniBand, which names only stock. boot.sh runs on it.
make_initramfs()
{
	dracut --quiet --no-hostonly --no-compress --nostrip --nohardlink --no-early-microcode \
		--modules 'base kernel-modules rootfs-block' --drivers "${BOOT_MODULES[*]}" \
		--force-drivers 'mlx5_ib ib_ipoib' --kernel-cmdline rd.skipfsck \
		"$LAB_OUT/initramfs"
}

test_packages()
{
	unpack dracut-core
	prepare mlx5_ib "${BOOT_MODULES[@]}"
	cd "$WORK/old"
	follow install deb-install
	has_version 0.1.0
	with_adapters upgrade_packages
	cd "$WORK/built"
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
	with_adapters stands_in "${rpm[*]} -i $WORK/built/build/dropin/*.rpm" \
		"${rpm[*]} -e ipor-dropin-dkms"
	installed_no_more
	ls /usr/share/doc/ipor-{dkms*,tools}/CHANGELOG
	IP_LIB_DIR=$(rpm -E '%{_libdir}')/ip carries_iperf3
	expect "$(ipor-check --no-test)" =~ 'Port rxe_a/1'
	modprobe -r ipor
	"${rpm[@]}" -e ipor-dkms ipor-tools
	nothing_is_left
}

stock_stays_unless_ipor_is_built()
{
	local name

	dkms add .
	refuses 'bad return status' follow install dkms-dropin
	expect "$(modinfo -n ib_ipoib)" = "$MODULES/kernel/ib_ipoib.ko"
	for name in ipor-dropin ipor; do
		dkms remove "$name/$IPOR_TEST_VERSION" --all
		rm -r "/usr/src/$name-$IPOR_TEST_VERSION"
	done
}

test_dkms()
{
	prepare
	cd "$WORK/clone"
	stock_stays_unless_ipor_is_built
	follow install dkms-install
	with_adapters stands_in 'follow install dkms-dropin' 'follow install dkms-dropin-remove'
	installed_no_more
	carries_iperf3
	has_tools /usr/local /usr/local/lib/systemd/system /usr/local/share/doc/ipor-sa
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
	with_adapters stands_in 'follow install make-dropin' 'follow install make-dropin-remove'
	installed_no_more
	carries_iperf3
	has_tools /usr/local /usr/local/lib/systemd/system /usr/local/share/doc/ipor-sa
	follow install make-remove
	cd /
	umount "$IPOR_TEST_BUILD"
	rm -r "$WORK/dkms/ipor"
	nothing_is_left
}

run_tests "$@"
