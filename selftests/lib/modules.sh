# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A /lib/modules that a case may change. It has only the modules that the case
# loads, since depmod reads every one each time.

# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

MODULES=/lib/modules/$(uname -r)

# set_modules_aside MODULE...: with those that they need, but not ipor itself
set_modules_aside()
{
	needs_lab
	mkdir "$TMP/kernel"
	modprobe -C /dev/null -a --show-depends "$@" |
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

# The lab's ib_ipoib.ko then overrides stock, as after "make install-dropin".
install_dropin()
{
	set_modules_aside ipor ib_ipoib
	mkdir "$TMP/updates"
	cp "$MODULES"/extra/{ipor,ib_ipoib}.ko "$TMP/updates"
	replace_modules
	mv "$TMP/updates" "$MODULES"
	depmod
	defer unload ipor
	defer unload ib_ipoib
}

uninstall_dropin()
{
	rm "$MODULES/updates/ib_ipoib.ko"
	depmod
}
