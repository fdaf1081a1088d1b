#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The harness itself: what must fail a case does.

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

run_tests "$@"
