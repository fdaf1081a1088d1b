#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Building for OFED, on "tools/lab -k ofed".

# shellcheck source=selftests/lib/ipor.sh
source "$(dirname "$0")/lib/ipor.sh"

CHECKOUT=$SELFTESTS/..

test_runs_on_its_structs()
{
	grep -q ofed_only "$(modinfo -F ofed ipor)/include/rdma/ib_verbs.h"
	start_hosts auto connected
	open_lane a b
	transfer a b "${IP4[b]}"
}

# Only the internal net_tstamp.h has what that probe uses.
test_its_uapi_hides_no_internal_header()
{
	test -e "$(modinfo -F ofed ipor)/include/uapi/linux/net_tstamp.h"
	grep -x '#define IPOR_HAVE_HWTSTAMP_IFREQ 1' "$CHECKOUT/build/ofed/src/probed.h"
}

test_kbuild_finds_its_tree()
{
	local tree

	tree=/usr/src/ofa_kernel/$(uname -m)/$(uname -r)
	mkdir -p "${tree%/*}"
	ln -s "$(modinfo -F ofed ipor)" "$tree"
	defer rm "$tree"
	cp -r "$CHECKOUT"/{Kbuild,include} "$TMP"
	# With no sources to compile, the build fails after its probes.
	make -C "/lib/modules/$(uname -r)/build" M="$TMP" &>"$TMP/log" || true
	grep -F "probed.h with $tree" "$TMP/log"
}

# build_depends: of dkms.conf, when DKMS's tree is $TMP
build_depends()
(
	# shellcheck disable=SC2034
	dkms_tree=$TMP kernel_source_dir='' kernelver='' arch=''
	# shellcheck source=/dev/null
	source "$CHECKOUT/dkms.conf"
	echo "${BUILD_DEPENDS[*]-}"
)

test_dkms_builds_it_first()
{
	local name

	expect "$(build_depends)" = ''
	for name in mlnx-ofed-kernel mlnx-ofa_kernel; do
		mkdir "$TMP/$name"
		expect "$(build_depends)" = $name
		rmdir "$TMP/$name"
	done
}

run_tests "$@"
