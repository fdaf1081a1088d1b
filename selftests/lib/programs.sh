# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's daemons and tools in a lab's guest. This writes all over the root, so
# anywhere else the case is skipped.

needs_lab()
{
	[[ ${LAB_PROGRAMS-} ]] || skip "needs a guest of tools/lab"
}

# unpack PACKAGE...: from those that lab/guests/programs.sh fetches
unpack()
{
	local package

	needs_lab
	for package; do
		[[ -e /run/lab/$package.unpacked ]] && continue
		tar -xf "$LAB_PROGRAMS/$package.tar" -C / --keep-directory-symlink --no-overwrite-dir
		: >"/run/lab/$package.unpacked"
	done
}

# empty_folders DIR...: until the case ends, and whatever the host keeps there
empty_folders()
{
	local dir

	needs_lab
	mkdir -p "$@"
	for dir; do
		mount -t tmpfs -o mode=755 tmpfs "$dir"
		defer umount -l "$dir"
	done
}

# Of Debian's rules it gets those for links; the others would only take time.
start_udev()
{
	needs_lab
	cp /lib/udev/rules.d/{75-net-description,80-net-setup-link}.rules "$TMP"
	empty_folders /{etc,lib}/udev/rules.d /etc/systemd/network /run/udev
	mv "$TMP"/*.rules /lib/udev/rules.d
	spawn /lib/systemd/systemd-udevd
	wait_for udevadm control --ping
}

start_dbus()
{
	unpack dbus systemd
	if [[ ! -e /run/lab/users.added ]]; then
		systemd-sysusers dbus.conf systemd-network.conf
		systemd-machine-id-setup
		: >/run/lab/users.added
	fi
	# With no services to start on demand, a call to an absent one fails at once.
	empty_folders /run/dbus /usr/share/dbus-1/system-services
	spawn dbus-daemon --system --nofork --nopidfile --nosyslog
	wait_for test -S /run/dbus/system_bus_socket
}

start_network_manager()
{
	unpack network-manager
	start_dbus
	empty_folders /{etc,run,var/lib}/NetworkManager
	cat >/etc/NetworkManager/NetworkManager.conf <<-EOF
		[main]
		plugins=keyfile
		auth-polkit=false
		dns=none
		hostname-mode=none
		no-auto-default=*
		[connectivity]
		enabled=false
	EOF
	spawn NetworkManager --debug --log-level=INFO
	wait_for nmcli general status
}

start_networkd()
{
	start_dbus
	empty_folders /run/systemd
	spawn env SYSTEMD_LOG_TARGET=console /lib/systemd/systemd-networkd
	wait_for test -e /run/systemd/netif/state
}
