#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs the KUnit suites of ipor_kunit.ko, and reports each of their cases.

# shellcheck source=selftests/lib/harness.sh
source "$(dirname "$0")/lib/harness.sh"

ktap_print_header
if ! modinfo ipor_kunit &>/dev/null; then
	ktap_set_plan 1
	ktap_test_skip "kunit, which needs a kernel with CONFIG_KUNIT"
	ktap_finished
fi

modprobe ipor_kunit ${IPOR_FUZZ_SEED:+"fuzz_seed=$IPOR_FUZZ_SEED"} \
	${IPOR_FUZZ_COUNT:+"fuzz_count=$IPOR_FUZZ_COUNT"} || ktap_exit_fail_msg "ipor_kunit does not load"
results=$(cat /sys/kernel/debug/kunit/ipor*/results)
rmmod ipor_kunit

# A suite's own cases are indented once.
mapfile -t cases < <(grep -E '^ {4}(not )?ok ' <<<"$results")
((${#cases[@]})) || ktap_exit_fail_msg "no KUnit case ran"
ktap_set_plan ${#cases[@]}
for line in "${cases[@]}"; do
	name=${line#*ok * }
	case $line in
	'    not ok '*) ktap_test_fail "$name" ;;
	*'# SKIP'*) ktap_test_skip "${name%% #*}" ;;
	*) ktap_test_pass "$name" ;;
	esac
done
((KTAP_CNT_FAIL == 0)) || echo "# ${results//$'\n'/$'\n'# }"
ktap_finished
