#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How the benchmark judges figures. Nothing is measured here.

# shellcheck source=selftests/lib/harness.sh
source "$(dirname "$0")/lib/harness.sh"

BENCH=$SELFTESTS/../tools/bench/bench

# Each line: setting, workload, contender, unit, runs and errors. After a "/" in
# the runs come those of the busiest CPU.
write_figures()
{
	jq -Rn '{conditions: {}, figures: [inputs | split(" ") | (.[4] | split("/")) as $runs |
		{setting: .[0], workload: .[1], contender: .[2], unit: .[3],
		 runs: ($runs[0] | fromjson), errors: .[5:], median: null, spread: null,
		 parts: (if $runs[1] then {busiest: ($runs[1] | fromjson)} else {} end)}]}' >"$TMP/in"
}

test_verdicts()
{
	write_figures <<-EOF
		count tcp1 ipor-auto instr/byte [1,9,0.5]
		count tcp1 ipor-to-stock instr/byte [1] stalled
		count tcp1 stock-connected instr/byte [1.5]
		count tcp1 veth instr/byte [0.5]
		wall tcp8 ipor-auto Gbit/s [6]
		wall tcp8 stock-connected Gbit/s [3]
		count udp64 ipor-auto instr/packet [20]
		count udp64 stock-connected instr/packet [22]
		rxe memory ipor-auto MiB [17]
	EOF
	not "$BENCH" --load "$TMP/in" --out "$TMP"
	jq -r '.targets[] | select(.outcome != "not run") |
		"\(.outcome) \(.value) \(.against)" | rtrimstr(" ")' "$TMP/results.json" >"$TMP/got"
	diff - "$TMP/got" <<-EOF
		missed 1.5 stock-connected
		missed 2 veth
		failed null stock-connected
		met 2 stock-connected
		missed 1.1 stock-connected
		missed 17
	EOF
}

test_verdicts_on_parts_other_work_and_zero()
{
	jq -n '{conditions: {}, figures: [
		["tcp1", "ipor-auto", "instr/byte", 1, {receiver: [0.5]}],
		["tcp1", "enhanced", "instr/byte", 2, {receiver: [1]}],
		["tcp1", "veth", "instr/byte", 0.5, {}],
		["bigtcp", "ipor-auto", "instr/byte", 0.25, {}],
		["crowd-tcp", "ipor-auto", "Gbit/s", 6, {rnr: [0.5]}],
		["crowd-tcp", "enhanced", "Gbit/s", 2, {rnr: [0]}],
		["dials", "ipor-auto", "dials", 0, {}] |
		{setting: "connectx", workload: .[0], contender: .[1], unit: .[2], runs: [.[3]],
		 errors: [], median: null, spread: null, parts: .[4]}]}' >"$TMP/in"
	"$BENCH" --load "$TMP/in" --out "$TMP"
	jq -r '.targets[] | select(.outcome != "not run") | "\(.outcome) \(.value) \(.work)"' \
		"$TMP/results.json" >"$TMP/got"
	diff - "$TMP/got" <<-EOF
		met 2 TCP, both ends, MTU 2044
		missed 2 TCP, receiver, MTU 2044
		missed 2 TCP, 1 stream
		met 0.5 TCP, 256 KiB messages
		met 3 TCP, 16 senders to 1
		missed 0.5 TCP, 16 senders to 1: RNR NAKs
		met 0 One packet to each of 1,000 peers
	EOF
}

test_headline_is_against_the_best_of_stock()
{
	write_figures <<-EOF
		connectx tcp1 ipor-auto instr/byte [3]/[2]
		connectx tcp1 enhanced instr/byte [4]/[4]
		connectx tcp1 enhanced-bulk instr/byte [6]/[3]
		connectx vxlan ipor-auto instr/byte [8]/[4]
		connectx vxlan enhanced instr/byte [2]/[1]
		connectx ipip ipor-auto instr/byte [2]/[1]
		connectx ipip enhanced instr/byte [4]/[2]
		connectx ipip enhanced-bulk instr/byte [] stalled
		connectx rtt ipor-auto µs [50]
		connectx rtt enhanced µs [100]
		connectx rtt enhanced-prompt µs [40]
	EOF
	not "$BENCH" --load "$TMP/in" --out "$TMP"
	grep 'x$' "$TMP/results.rst" | tr -s ' ' >"$TMP/got"
	diff - "$TMP/got" <<-EOF
		TCP, 1 stream ipor-auto 1.50x
		TCP in VXLAN ipor-auto 0.25x
		Round trip, idle ipor-auto 0.80x
	EOF
}

test_mixed_pairs_are_judged_by_the_end_that_is_ipor()
{
	jq -n '{conditions: {}, figures: [
		["ipor-to-enhanced", 3, 9], ["enhanced-to-ipor", 9, 2], ["enhanced", 2, 4] |
		{setting: "connectx", workload: "tcp1", contender: .[0], unit: "instr/byte",
		 runs: [.[1] + .[2]], errors: [], median: null, spread: null,
		 parts: {sender: [.[1]], receiver: [.[2]], busiest: [9]}}]}' >"$TMP/in"
	"$BENCH" --load "$TMP/in" --out "$TMP"
	grep 'x$' "$TMP/results.rst" | tr -s ' ' >"$TMP/got"
	diff - "$TMP/got" <<-EOF
		TCP, 1 stream ipor-to-enhanced 1.50x
		TCP, 1 stream enhanced-to-ipor 0.50x
	EOF
}

run_tests "$@"
