# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Boots the guest, and judges the run by its status and the kernel's console.

# shellcheck source=selftests/lib/kernel_report.sh
source "$top/selftests/lib/kernel_report.sh"
KERNEL_REPORT+='|Kernel panic|rcu: INFO:'

# A kernel that has crashed or hung must stop, and say where. With random
# addresses TCG would translate every program anew each time that it starts.
KERNEL_ARGS=(
	loglevel=5 log_buf_len=4M printk.devkmsg=on
	mitigations=off nokaslr norandmaps rcupdate.rcu_expedited=1
	no_timer_check tsc=reliable reboot=t
	panic=-1 oops=panic softlockup_panic=1 unknown_nmi_panic
	sysctl.kernel.hung_task_panic=1 sysctl.kernel.hung_task_timeout_secs=90
	sysctl.kernel.panic_on_rcu_stall=1
)

# QEMU 7.2 can corrupt the flags after cmpxchg16b, which the slab allocator uses.
# Without RDRAND the first reader of random bytes spins for seconds, for entropy.
TCG_CPU=qemu64,-cx16,+rdrand

x86_options()
{
	if ((connectx)); then
		use_newer_qemu --preload "$top/build/connectx/connectx.so"
		add_adapters
	fi
	if ((icount)); then
		qemu+=(-accel tcg -cpu "$TCG_CPU" -icount "shift=0,sleep=off")
	elif [[ -w /dev/kvm ]] && grep -qwE 'svm|vmx' /proc/cpuinfo; then
		qemu+=(-accel kvm -cpu host)
	else
		# With a thread each, a CPU of QEMU 7.2 may run a stale translation of code
		# that the kernel has just patched, and the guest dies of "Oops: int3".
		[[ $threads == single ]] || ((connectx)) || use_newer_qemu
		qemu+=(-accel "tcg,thread=$threads" -cpu "$TCG_CPU")
		# A guest that measures the TSC on a busy host can get a clock that runs
		# several times too fast. It has the host's TSC, whose rate BogoMIPS reflects.
		KERNEL_ARGS+=("tsc_early_khz=$(awk '/^bogomips/ { print int($3 * 500); exit }' /proc/cpuinfo)")
	fi
}

machine_options()
{
	local console=ttyS0

	if [[ $cross ]]; then
		arm64_options
	else
		x86_options
	fi
	# Without ACPI, as in the debug kernel, only a socket's first CPU is found.
	qemu+=(-smp "$cpus,sockets=$cpus" -m "$memory"
	       -nodefaults -nic none -display none -no-reboot
	       -kernel "$kernel_dir/vmlinuz" -initrd "$run/initramfs"
	       -append "console=$console ${KERNEL_ARGS[*]} ${LAB_KERNEL_ARGS-}"
	       -virtfs "local,mount_tag=root,path=/,readonly=on,security_model=none,multidevs=remap"
	       -virtfs "local,mount_tag=out,path=${LAB_OUT//,/,,},security_model=none"
	       -serial "file:$run/console" -monitor "pipe:$run/monitor"
	       # QEMU's main loop polls two descriptors for each possible port.
	       -device "virtio-serial-pci,max_ports=4")
}

# add_port NAME: what the guest writes to the port goes to $run/NAME.
add_port()
{
	qemu+=(-chardev "file,id=$1,path=$run/$1" -device "virtserialport,chardev=$1,name=$1")
}

# interrupt_guest REASON: an NMI makes even a locked-up kernel show its stack.
interrupt_guest()
{
	trap '' INT TERM HUP ALRM
	stopped=$1
	echo nmi 1<>"$run/monitor.in"
	timeout 3 tail -s 0.1 -f --pid "$qemu_pid" /dev/null || kill -KILL "$qemu_pid"
}

run_command()
{
	mkfifo "$run"/{stdout,stderr}
	add_port stdout
	add_port stderr
	cat "$run/stdout" &
	local relays=($!)
	cat "$run/stderr" >&2 &
	relays+=($!)
	# Holding the pipes open lets the relays end even if QEMU never starts.
	exec 3>"$run/stdout" 4>"$run/stderr"

	# In its own session QEMU outlives a signal to ours, for interrupt_guest.
	setsid setpriv --pdeathsig KILL "${qemu[@]}" </dev/null &
	qemu_pid=$!
	echo "$qemu_pid" >"$LAB_OUT/qemu.pid"
	trap 'interrupt_guest "the lab was told to stop"' TERM HUP
	timeout --foreground "$timeout" tail -s 0.1 -f --pid "$qemu_pid" /dev/null &
	wait $! || [[ $stopped ]] || interrupt_guest "the guest still ran after $timeout s"
	exec 3>&- 4>&-
	wait "${relays[@]}" || true
}

judge_run()
{
	local log=$LAB_OUT/console.log

	tr -d '\r' <"$run/console" >"$log"
	if [[ $stopped || ! -s $run/status ]]; then
		grep -aE -m1 -B30 -A300 "$KERNEL_REPORT" "$log" >&2 || tail -n 50 "$log" >&2
		die "${stopped:-the guest died}; its console is in $log"
	fi
	if grep -aE -m1 -B10 -A150 "$KERNEL_REPORT" "$log" >&2; then
		die "the kernel reported a fault; its console is in $log"
	fi
	return "$(<"$run/status")"
}

# What would have been the lab's own initramfs becomes the root disk of that one.
use_initramfs()
{
	ln -sf "$initramfs" "$run/initramfs"
	mkdir "$run"/root/{dev,proc,sys}
	mke2fs -q -t ext4 -d "$run/root" "$run/disk" 1G >/dev/null
	disk=(-drive "file=$run/disk,format=raw,if=none,id=disk" -device "virtio-blk-pci,drive=disk,addr=1e")
	KERNEL_ARGS+=(root=/dev/vda rw init=/init)
}

run_guest()
{
	local qemu=(qemu-system-x86_64) disk=() qemu_pid stopped='' size=''

	run=$(mktemp -d)
	trap 'rm -rf "$run"' EXIT
	mkdir "$run/root"
	mkfifo "$run"/monitor.{in,out}
	touch "$run/console"

	((${#command[@]})) || size=$(stty size)
	{
		declare -p top build command size
		export -p | grep -E '^declare -x (TERM|KSFT_DIR|LAB_\w+|IPOR_\w+)='
	} >"$run/root/settings"
	cp "$support/guest.sh" "$run/root"
	pack_initramfs "$run/root" >"$run/initramfs"
	[[ -z $initramfs ]] || use_initramfs

	machine_options
	qemu+=("${disk[@]}")
	add_port status
	if ((${#command[@]})); then
		run_command
	else
		"${qemu[@]}" -chardev stdio,id=shell,signal=off -device virtconsole,chardev=shell
	fi
	judge_run
}
