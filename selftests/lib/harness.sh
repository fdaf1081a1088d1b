# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs a script's test_* functions as KTAP cases:
#
#	source "$(dirname "$0")/lib/harness.sh"
#	test_something() { ...; }
#	run_tests "$@"
#
# Each case runs in a subshell under "set -e" and fails at its first failing
# command, or if the kernel warns. $TMP is an empty folder of its own.

SELFTESTS=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")

# shellcheck source=/dev/null
source "${KSFT_DIR:-$SELFTESTS/..}/kselftest/ktap_helpers.sh" || exit
# shellcheck source=selftests/lib/kernel_report.sh
source "$SELFTESTS/lib/kernel_report.sh" || exit

# Seconds. Only a failing test waits this long, so it can be generous.
: "${IPOR_TEST_DEADLINE:=60}"

KMEMLEAK=/sys/kernel/debug/kmemleak

fail()
{
	local i

	echo "$*" >&2
	for ((i = 1; i < ${#FUNCNAME[@]}; i++)); do
		[[ ${FUNCNAME[i]} == run_case ]] && break
		echo "  in ${FUNCNAME[i]}, ${BASH_SOURCE[i]##*/}:${BASH_LINENO[i - 1]}" >&2
	done
	exit 1
}

skip()
{
	echo "$*" >&2
	: >"$TMP/.skipped"
	exit 0
}

# defer COMMAND...: run it when the case ends, last first. If it fails, so does
# the case.
defer()
{
	DEFERRED=("${*@Q}" "${DEFERRED[@]}")
}

# Unlike "! COMMAND", this fails a case under "set -e".
not()
{
	! "$@"
}

# expect ACTUAL OPERATOR WANTED, with an operator of test(1) or "=~"
expect()
{
	if [[ $2 == '=~' ]]; then
		[[ $1 =~ $3 ]]
	else
		test "$1" "$2" "$3"
	fi || fail "got '$1', expected $2 '$3'"
}

# prints WANTED COMMAND...: a condition for wait_for
prints()
{
	local output

	output=$("${@:2}")
	[[ $output == "$1" ]] && return 0
	echo "got '$output'"
	return 1
}

# refuses REGEX COMMAND...: it fails, with a message that matches in any case.
refuses()
{
	local output

	if output=$("${@:2}" 2>&1); then
		fail "should have failed: ${*:2}"
	fi
	[[ ${output,,} =~ ${1,,} ]] || fail "'${*:2}' said '$output', expected /$1/"
}

# Nothing ever arrives here. Waiting for that is cheaper than starting sleep.
exec {SILENCE}<> <(:)

# wait_for COMMAND...: repeat it, quietly, until it succeeds.
wait_for()
{
	local deadline=$((SECONDS + IPOR_TEST_DEADLINE)) tries=0

	until "$@" &>"$TMP/.wait.$BASHPID"; do
		((SECONDS < deadline)) ||
			fail "gave up waiting for: $*"$'\n'"$(<"$TMP/.wait.$BASHPID")"
		# A long wait is for a timer, and asking often would only use up the host.
		read -rt 0.$((++tries < 16 ? 1 + tries / 4 : 5)) -u "$SILENCE" _ || true
	done
}

# spawn COMMAND...: run it in the background until "stop $!" or the case's end.
spawn()
{
	# Job control gives it a process group, so that stop reaches its children.
	set -m
	"$@" </dev/null &
	set +m
	defer stop $!
}

stop()
{
	kill -- "-$1" 2>/dev/null || true
	wait "$1" 2>/dev/null || true
}

# override FILE VALUE: write a sysctl or the like, until the case ends.
override()
{
	defer restore "$1" "$(<"$1")"
	write "$1" "$2"
}

# The file may have gone with its link or module.
restore()
{
	[[ ! -e $1 ]] || write "$1" "$2"
}

# unload MODULE, if it is loaded
unload()
{
	[[ ! -d /sys/module/$1 ]] || rmmod "$1"
}

# remove_link NAME [IP-OPTION...], unless it is gone already
remove_link()
{
	ip "${@:2}" link del "$1" || not ip "${@:2}" link show "$1"
}

write()
{
	echo "$2" >"$1"
}

run_deferred()
{
	local command failed=0

	trap - ERR
	set +e
	for command in "${DEFERRED[@]}"; do
		eval "$command" &>"$TMP/.deferred" && continue
		echo "clean-up failed: $command"$'\n'"$(<"$TMP/.deferred")"
		failed=1
	done
	((failed == 0)) || exit 1
}

# A library may define diagnose, to show its state when a case has failed.
run_case()
(
	DEFERRED=()
	trap '(($?)) && declare -F diagnose >/dev/null && (diagnose || true); run_deferred' EXIT
	trap 'exit 1' INT TERM
	trap 'fail "status $? from: $BASH_COMMAND"' ERR
	set -eEu -o pipefail
	"$1"
)

# What the kernel has logged since the case began
kernel_log()
{
	dmesg --raw --noescape --syslog | sed -n "\\|$CASE_MARK|,\$p"
}

kernel_was_quiet()
{
	! kernel_log | grep -E -m1 -A60 "$KERNEL_REPORT"
}

# An object counts as leaked once it is 5 s old and two scans found it unchanged.
nothing_leaked()
{
	write "$KMEMLEAK" scan
	sleep 5
	write "$KMEMLEAK" scan
	defer write "$KMEMLEAK" clear
	expect "$(head -n 100 "$KMEMLEAK")" = ""
}

report_case()
{
	local name=${1#test_} CASE_MARK="selftest ${0##*/} $1 $$" status

	TMP=$(mktemp -d)
	echo "$CASE_MARK" >/dev/kmsg
	# Within a condition, even a distant one, bash would ignore "set -e".
	run_case "$1" &>"$TMP/.log"
	status=$?
	kernel_was_quiet >>"$TMP/.log" || status=1

	if ((status)) || [[ ${IPOR_TEST_VERBOSE-} ]]; then
		sed 's/^/# /' "$TMP/.log"
	fi
	if ((status)); then
		ktap_test_fail "$name"
	elif [[ -e $TMP/.skipped ]]; then
		ktap_print_msg "$(tail -n 1 "$TMP/.log")"
		ktap_test_skip "$name"
	else
		ktap_test_pass "$name"
	fi
	rm -rf "$TMP"
}

# run_tests [CASE...]: by default all, in the order of their definition.
run_tests()
{
	local cases=("${@/#/test_}") name

	if (($# == 0)); then
		mapfile -t cases < <(
			shopt -s extdebug
			for name in $(compgen -A function test_); do
				declare -F "$name"
			done | sort -nk2 | cut -d' ' -f1)
	fi
	ktap_print_header
	for name in "${cases[@]}"; do
		declare -F "$name" >/dev/null || ktap_exit_fail_msg "no case '${name#test_}' in $0"
	done
	if ((EUID)); then
		ktap_skip_all "needs root"
		exit "$KSFT_SKIP"
	fi
	if [[ -e $KMEMLEAK && $(</proc/cmdline) != *kmemleak=off* && -z ${MORE_SCRIPTS-} ]]; then
		cases+=(nothing_leaked)
	fi

	ktap_set_plan ${#cases[@]}
	for name in "${cases[@]}"; do
		report_case "$name"
	done
	ktap_finished
}
