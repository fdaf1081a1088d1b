#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The harness itself: what must fail a case does, and deadlines are as long as they say.

# shellcheck source=selftests/lib/harness.sh
source "$(dirname "$0")/lib/harness.sh"

# run_inner COMMANDS: a script whose one case consists of them
run_inner()
{
	bash -c "source '$SELFTESTS/lib/harness.sh'; test_inner() { $1; }; report_case test_inner"
}

test_failed_clean_up_fails_the_case()
{
	expect "$(run_inner 'defer true')" = 'ok 1 inner'
	expect "$(run_inner "defer touch $TMP/later; defer rmmod absent")" '=~' \
		'clean-up failed: .*rmmod.*not currently loaded.*not ok 1 inner'
	test -e "$TMP/later"
}

test_clean_ups_do_not_hide_a_failure()
{
	expect "$(run_inner 'defer true; false')" '=~' 'not ok 1 inner'
}

# stamp FILE: in microseconds
stamp()
{
	date -r "$1" +%s%6N
}

# The host stamps a new file. Its clock is read before and after the guest's.
test_guest_clock_does_not_run_fast()
{
	local folder start elapsed

	[[ ${LAB_OUT-} ]] || skip 'needs the lab'
	folder=$(mktemp -dp "$LAB_OUT")
	defer rm -r "$folder"
	: >"$folder/before"
	start=${EPOCHREALTIME/./}
	sleep 2
	elapsed=$((${EPOCHREALTIME/./} - start))
	: >"$folder/after"
	expect $((elapsed * 9 / 10)) -le $(($(stamp "$folder/after") - $(stamp "$folder/before")))
}

run_tests "$@"
