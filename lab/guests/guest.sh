# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Process 1 on the host's root: sets the guest up, runs the command, reports
# its status and stops the machine.
set -e

# shellcheck source=/dev/null
source /run/lab/settings
export HOME=/root IP_LIB_DIR=$top/tools/iproute2
export PATH=$top/tools/ipor:$top/tools/ipor-sa:$top/lab/bench:$top/lab/connectx/guest
PATH+=:/usr/sbin:/usr/bin:/sbin:/bin

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t debugfs debugfs /sys/kernel/debug
mount -t tracefs tracefs /sys/kernel/tracing
mkdir -p /dev/pts /dev/shm /lib/modules
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
mount --bind "$build/lib/modules" /lib/modules
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000 out "$LAB_OUT"
ln -sfn /proc/self/fd /dev/fd
ln -sfn fd/0 /dev/stdin
ln -sfn fd/1 /dev/stdout
ln -sfn fd/2 /dev/stderr
ip link set lo up
ulimit -l unlimited
echo 7 >/proc/sys/kernel/printk
cd "$top"

# The host names the ports some time after their driver has loaded.
port()
{
	local name

	until name=$(grep -slx "$1" /sys/class/virtio-ports/*/name); do
		sleep 0.1
	done
	name=${name%/name}
	echo "/dev/${name##*/}"
}

status_port=$(port status)
status=0
if ((${#command[@]})); then
	# A port can be opened only once, which would break ">/dev/stderr".
	exec 3> >(exec cat >"$(port stdout)")
	relays=($!)
	exec 4> >(exec cat 3>&- >"$(port stderr)")
	relays+=($!)
	setsid -w env -- "${command[@]}" </dev/null >&3 2>&4 3>&- 4>&- || status=$?
	exec 3>&- 4>&-
	# Daemons left behind would hold the pipes open.
	killall5 -9 || true
	wait "${relays[@]}"
else
	stty -F /dev/hvc0 rows "${size% *}" cols "${size#* }"
	PS1='lab:\w\$ ' setsid -cw bash --norc <>/dev/hvc0 >&0 2>&0 || status=$?
fi

echo "$status" >"$status_port"
echo 1 >/proc/sys/kernel/printk
echo b >/proc/sysrq-trigger
