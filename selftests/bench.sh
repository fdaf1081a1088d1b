#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How the benchmark judges figures. Nothing is measured here.

# shellcheck source=selftests/lib/harness.sh
source "$(dirname "$0")/lib/harness.sh"

BENCH=$SELFTESTS/../tools/bench/bench

# Each line: setting, workload, contender, unit, runs and errors
write_figures()
{
	jq -Rn '{conditions: {}, figures: [inputs | split(" ") |
		{setting: .[0], workload: .[1], contender: .[2], unit: .[3],
		 runs: (.[4] | fromjson), errors: .[5:], median: null, spread: null}]}' >"$TMP/in"
}

test_verdicts()
{
	write_figures <<-EOF
		count tcp1 ipor-auto instr/byte [1,9,0.5]
		count tcp1 ipor-datagram instr/byte [1] stalled
		count tcp1 stock-datagram instr/byte [6]
		count tcp1 stock-connected instr/byte [1.5]
		count tcp1 veth instr/byte [0.5]
		wall tcp8 ipor-auto Gbit/s [6]
		wall tcp8 stock-datagram Gbit/s [1]
		wall tcp8 stock-connected Gbit/s [3]
		count udp64 ipor-auto instr/packet [20]
		count udp64 stock-datagram instr/packet [22]
		count udp64 stock-connected instr/packet [30]
		rxe memory ipor-auto MiB [17]
	EOF
	not "$BENCH" --load "$TMP/in" --out "$TMP"
	jq -r '.targets[] | select(.outcome != "not run") |
		"\(.outcome) \(.value) \(.against)" | rtrimstr(" ")' "$TMP/results.json" >"$TMP/got"
	diff - "$TMP/got" <<-EOF
		met 6 stock-datagram
		missed 1.5 stock-connected
		missed 2 veth
		failed null stock-datagram
		met 2 stock-connected
		missed 1.1 stock-datagram
		missed 17
	EOF
}

run_tests "$@"
