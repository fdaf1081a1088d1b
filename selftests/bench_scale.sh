#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The benchmark's setting "scale" still fits the driver. "make bench" leaves it out, so
# nothing else would notice. Its figures are not judged here.
# lab-options: --icount

# shellcheck source=selftests/lib/harness.sh
source "$(dirname "$0")/lib/harness.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

test_every_kind_accounts_for_its_packets()
{
	needs_lab
	defer ip -all netns delete
	defer unload softib
	defer unload ipor
	defer pkill -KILL opensm
	PYTHONPATH=$SELFTESTS/../lab/bench python3 - <<-EOF
		import fabrics, plan, scale

		ports = fabrics.softib()
		for kind in plan.SCALES:
		    print(kind, flush=True)
		    assert scale.measure(ports, kind, "tenth")["cost"] > 0
	EOF
}

run_tests "$@"
