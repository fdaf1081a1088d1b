#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How the benchmark reads its arguments and judges its figures. Nothing is measured here.

# shellcheck source=selftests/lib/harness.sh
source "$(dirname "$0")/lib/harness.sh"

BENCH=$SELFTESTS/../tools/bench/bench

# report CONDITIONS: each line of the input has a workload, a contender, its runs and any
# errors. The benchmark's status goes to STATUS.
report()
{
	jq -Rn --argjson conditions "$1" '{conditions: $conditions, figures: [inputs | split(" ") |
		{setting: "connectx", workload: .[0], contender: .[1], runs: (.[2] | fromjson),
		 errors: .[3:]}]}' >"$TMP/in"
	STATUS=0
	"$BENCH" --load "$TMP/in" --out "$TMP" || STATUS=$?
	grep -v '^[=:]\|^$' "$TMP/results.rst" | tr -s ' ' >"$TMP/got"
}

test_above_one_is_better_for_every_measure()
{
	report {} <<-EOF
		rtt ipor-auto [{"rate":6,"latency":50,"busiest":1}]
		rtt enhanced [{"rate":2,"latency":25,"busiest":4}]
		tcp1 ipor-auto [{"rate":1},{"rate":90},{"rate":2}]
		tcp1 enhanced [{"rate":4}]
	EOF
	expect $STATUS = 0
	diff - "$TMP/got" <<-EOF
		Work Name Rate Latency Busiest CPU
		TCP, one stream tcp1 0.50
		Round trip of one byte rtt 3.00 0.50 4.00
	EOF
}

test_each_row_names_its_peer_and_its_rival()
{
	report {} <<-EOF
		udp64 ipor-to-enhanced [{"rate":3}]
		udp64 enhanced-to-ipor [{"rate":1}]
		udp64 enhanced [{"rate":2}]
		rtt ipor-auto [{"rate":8}]
		rtt enhanced [{"rate":4}]
		rtt enhanced-prompt [{"rate":10}]
	EOF
	diff - "$TMP/got" <<-EOF
		Work Name Rate
		Round trip of one byte rtt 2.00
		Round trip of one byte, against stock without moderation rtt 0.80
		UDP, 64 bytes, to a stock peer udp64 1.50
		UDP, 64 bytes, from a stock peer udp64 0.50
	EOF
}

test_a_failed_run_leaves_no_figure_and_publishes_nothing()
{
	report {} <<-EOF
		tcp1 ipor-auto [{"rate":9}] stalled
		tcp1 enhanced [{"rate":1}]
	EOF
	expect $STATUS = 1
	expect "$(tail -n 1 "$TMP/got")" = 'TCP, one stream tcp1 failed'
	refuses 'nothing was published' "$BENCH" --load "$TMP/in" --out "$TMP" --publish
}

test_the_explorer_ranks_by_the_worst_rate_or_latency_of_either_job()
{
	report '{"Seed": "1"}' <<-EOF
		tcp1 ipor-auto [{"rate":2,"busiest":9}]
		tcp1 enhanced [{"rate":1,"busiest":1}]
		rtt+udp64 ipor-auto [{"rate":3,"latency":1,"second\\u0020rate":1}]
		rtt+udp64 enhanced [{"rate":1,"latency":1,"second\\u0020rate":4}]
		rtt ipor-auto [{"rate":1,"latency":2}]
		rtt enhanced [{"rate":1,"latency":1}]
		udp64 ipor-auto [] stalled
		udp64 enhanced [{"rate":1}]
	EOF
	diff - "$TMP/got" <<-EOF
		3 of 4 draws are below 0.95x stock. The worst:
		0.00x IPoR failed tools/bench/bench -s connectx -w udp64
		0.25x second rate tools/bench/bench -s connectx -w rtt+udp64
		0.50x latency tools/bench/bench -s connectx -w rtt
		2.00x rate tools/bench/bench -s connectx -w tcp1
	EOF
}

test_every_draw_and_name_is_a_workload_that_needs_no_quoting()
{
	PYTHONPATH=$SELFTESTS/../lab/bench python3 - <<-EOF
		import shlex
		import explorer, workloads

		draws = list(explorer.draws(5, 300))
		assert draws[:20] == list(explorer.draws(5, 20)) != list(explorer.draws(6, 20))
		for text in [*workloads.NAMED, *(text for _, text in draws)]:
		    workloads.parse(text)
		    assert shlex.quote(text) == text, text
	EOF
}

test_repeated_options_add_up()
{
	PYTHONPATH=$SELFTESTS/../lab/bench python3 -B - -w rtt -w tcp1,rtt -c enhanced -c ipor-auto \
		-s count -s count <<-EOF
		import runpy
		args = runpy.run_path("$BENCH")["parse_arguments"]()
		assert args.workloads == ["rtt", "tcp1"], args
		assert args.contenders == ["enhanced", "ipor-auto"], args
		assert args.settings == ["count"], args
	EOF
}

test_bad_workloads_are_explained()
{
	refuses "'tpc' is not one of tcp," "$BENCH" -w tpc
	refuses "depth is a number from 1 to 256, not '-1'" "$BENCH" -w rtt:depth=-1
	refuses 'this nfs job takes no think' "$BENCH" -w nfs:request=4k:think=5
}

run_tests "$@"
