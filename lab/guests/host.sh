# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# What the lab needs on the host: Debian's packages, and kernels in the cache.
#
# Each kernel's folder in the cache holds vmlinuz, kdir (to build modules
# against) and modules (what belongs in /lib/modules/RELEASE).

apt_options=()

# rxe has 1024 GIDs, and three files in sysfs for each. The debug kernel takes seconds to
# make and remove those, in every case.
RXE_GIDS=64

# What "--few-modules" leaves out of the debug kernel: NFS, SCTP and nftables
RARE_MODULES=(SUNRPC LOCKD NFS_FS NFSD IP_SCTP NF_TABLES NF_CONNTRACK NF_NAT NFT_LIMIT NFT_NAT
	NFT_MASQ NF_DEFRAG_IPV4 NF_DEFRAG_IPV6 NET_PKTGEN)

# cached NAME FUNCTION [ARG...]: have FUNCTION fill $cache/NAME, once.
cached()
{
	local dir=$cache/$1

	shift
	mkdir -p "$cache"
	(
		if ! flock -w 2 9; then
			say "waiting for another lab to fill $dir"
			flock 9
		fi
		[[ -e $dir/.ready ]] && exit
		mkdir -p "$dir"
		cd "$dir" || exit
		"$@" >&2
		touch .ready
	) 9>"$dir.lock"
}

# A short name for what is on standard input
digest()
{
	sha256sum | cut -c-8
}

apt_get()
{
	local sudo=()

	((EUID == 0)) || sudo=(sudo)
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" >/dev/null
}

# install_packages LIST: those in packages/LIST that the host lacks
install_packages()
{
	local missing

	mapfile -t missing < <(comm -23 \
		<(grep '^[a-z]' "$support/packages/$1" | sort -u) \
		<(dpkg-query -Wf '${db:Status-Status} ${Package}\n' |
			sed -n 's/^installed //p' | sort -u))
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	apt_get update
	apt_get install --no-install-recommends "${missing[@]}"
}

# Installing a kernel's packages would put it into /boot, so only unpack them.
unpack_packages()
{
	local deb

	if ! apt-get "${apt_options[@]}" -qq download "$@"; then
		# Old kernels leave the archive, and stale lists still name them.
		apt_get update
		die "could not download $*; the package lists are fresh now, try again"
	fi
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}

# With private_apt, which takes nothing for installed
unpack_with_dependencies()
{
	local packages

	mapfile -t packages < <(apt-get "${apt_options[@]}" -s --no-install-recommends \
		install "$@" | awk '$1 == "Inst" { print $2 }')
	unpack_packages "${packages[@]}"
}

# A folder named /bin would hide the host's link to /usr/bin.
merge_usr()
{
	local dir

	for dir in bin lib sbin; do
		cp -a $dir usr
		rm -r $dir
	done
}

kernel_dependencies()
{
	apt-cache "${apt_options[@]}" depends "$@" | awk '$1 == "Depends:" &&
		$2 ~ /^linux-(image|headers|kbuild)-/ { print $2 }'
}

# kernel_packages FLAVOUR, as in the name of the package linux-image-FLAVOUR
kernel_packages()
{
	local packages

	mapfile -t packages < <(kernel_dependencies "linux-"{image,headers}"-$1")
	((${#packages[@]})) || return 0
	{
		printf '%s\n' "${packages[@]}"
		kernel_dependencies "${packages[@]}"
	} | sort -u
}

# unpack_kernel FLAVOUR
unpack_kernel()
{
	local packages

	mapfile -t packages < <(kernel_packages "$1")
	((${#packages[@]})) || die "apt knows no linux-image-$1; the lab needs Debian 12 with its security suite"
	say "unpacking ${packages[*]} into $PWD"
	rm -rf ./*
	unpack_packages "${packages[@]}"
	arrange_kernel
}

arrange_headers()
{
	ln -s usr/src/linux-headers-*-amd64 kdir
	sed -i "s|/usr/src/|$PWD&|" kdir/Makefile
}

# Makes a kernel's folder of the packages that were unpacked into it.
arrange_kernel()
{
	local release

	arrange_headers
	release=$(readlink kdir)
	release=${release#*/linux-headers-}
	ln -s "$(find . -name 'vmlinuz*')" vmlinuz
	ln -s "$(find . -type d -path "*/lib/modules/$release")" modules

	# depmod reads all of these whenever one of our modules changes.
	rm -rf modules/kernel/{sound,drivers/{gpu,iio,media,staging,usb,net/wireless}}
	find modules/ -name '*.ko.xz' -print0 | xargs -0r -n 200 -P "$(nproc)" unxz
}

unpack_source()
{
	say "unpacking Linux 6.12's source into $PWD"
	rm -rf ./*
	unpack_packages linux-source-6.12
	tar -x --strip-components=1 -I 'xz -T0' -f usr/src/linux-source-6.12.tar.xz
	rm -r usr/src usr/share
}

# config_of debug|arm64: its lines
config_of()
{
	grep -h ^CONFIG_ "$support"/{common,"$1"}.config | sort
}

# make_kernel MAKE_ARG...: in the current folder's kdir
make_kernel()
{
	make -C "$cache/source" O="$PWD/kdir" ARCH="$arch" CROSS_COMPILE="$cross" \
		-j"$(nproc)" "$@"
}

# configure_kernel debug|arm64 [LINE...]
configure_kernel()
{
	local lost

	printf '%s\n' "$(config_of "$1")" "${@:2}" >config
	make_kernel -s KCONFIG_ALLCONFIG="$PWD/config" allnoconfig
	if lost=$(grep -vxFf kdir/.config config); then
		die "Kconfig dropped these lines for the $1 kernel: $lost"
	fi
}

shrink_rxe_gid_table()
{
	local header=$cache/source/drivers/infiniband/sw/rxe/rxe_param.h

	grep -q "RXE_PORT_GID_TBL_LEN\s*= $RXE_GIDS," "$header" ||
		sed -i "/RXE_PORT_GID_TBL_LEN/s/=.*/= $RXE_GIDS,/" "$header"
}

# build_kernel DIR IMAGE [MAKE_ARG...]: the one that is configured there
build_kernel()
(
	cd "$1" || exit
	say "building a kernel in $PWD (up to 30 minutes on two cores)"
	shrink_rxe_gid_table
	# Nobody reads the kernel's own warnings, which take a tenth of the time.
	make_kernel "$2" modules "${@:3}" \
		KCFLAGS='-w -Wno-all -Wno-extra -ftrack-macro-expansion=0' |
		awk 'NR % 100 == 0 { print "lab: " NR " files built"; fflush() }'
	make_kernel -s INSTALL_MOD_PATH="$PWD" INSTALL_MOD_STRIP=1 modules_install
	ln -sfn lib/modules/* modules
	ln -sf "kdir/arch/$arch/boot/$2" vmlinuz
)

unsanitized_paths()
{
	grep '^[a-z]' "$support/debug.unsanitized" | xargs
}

# build_debug_kernel DIR [MAKE_ARG...]
build_debug_kernel()
{
	local verdict

	# From the environment, these yield to the exceptions in the kernel's Makefiles.
	verdict="\$(if \$(filter $(unsanitized_paths),\$@ \$(@D)),n)"
	KASAN_SANITIZE=$verdict UBSAN_SANITIZE=$verdict build_kernel "$1" bzImage "${@:2}"
}

start_debug_kernel()
{
	local without=("${RARE_MODULES[@]/%/=}")

	configure_kernel debug
	build_debug_kernel . "${without[@]/#/CONFIG_}"
}

# Sets kernel_dir to the folder of $kernel in the cache.
prepare_kernel()
{
	local name=$kernel

	case $kernel in
	5.10)
		cached "$name" unpack_bullseye
		;;
	6.1)
		cached "$name" unpack_kernel amd64
		;;
	6.12)
		cached "$name" unpack_kernel 6.12-amd64
		;;
	7 | 7.*)
		cached "$name" unpack_backport "$kernel"
		;;
	ofed)
		cached 6.12 unpack_kernel 6.12-amd64
		cached "$name" build_ofed "$cache/6.12"
		;;
	arm64-*)
		prepare_arm64
		return
		;;
	debug)
		name=debug-$({ config_of debug && unsanitized_paths && echo $RXE_GIDS; } | digest)
		cached "$name" start_debug_kernel
		((few_modules)) || cached "$name/complete" build_debug_kernel "$cache/$name"
		;;
	esac
	# shellcheck disable=SC2034
	kernel_dir=$cache/$name
}
