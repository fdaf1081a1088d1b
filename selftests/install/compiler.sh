# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Compiling in an emulated guest is too slow. So the host compiles first, at the path
# where DKMS will build, and the guest's compiler finds the results in ccache.

# share_compiler_cache DIR
share_compiler_cache()
{
	export DEBIAN_KERNEL_USE_CCACHE=1 CCACHE_DIR=$1/ccache
	# ccache then neither preprocesses a new file, nor reads the headers of a known one.
	export CCACHE_DEPEND=1 CCACHE_SLOPPINESS=locale,file_stat_matches,file_stat_matches_ctime
}
