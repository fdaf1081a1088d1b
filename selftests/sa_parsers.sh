#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ipor-sa without a device: its file, its limits, its command line, and fuzzing.

# shellcheck source=selftests/lib/harness.sh
source "$(dirname "$0")/lib/harness.sh"
# shellcheck source=selftests/lib/sa.sh
source "$SELFTESTS/lib/sa.sh"

: "${IPOR_FUZZ_SEED:=1}" "${IPOR_FUZZ_COUNT:=8000}"

# check TEXT, with printf's escapes
check()
{
	printf '%b' "$1" >"$TMP/sa.conf"
	ipor-sa check --config "$TMP/sa.conf"
}

test_default_domain()
{
	expect "$(check '# nothing\n' | grep domain)" = \
		"domain 0xffff qkey 0xb1b sl 0 tclass 0"
}

test_sample_file()
{
	expect "$(ipor-sa check -c "$SA_HELPERS/../ipor-sa.conf" | tail -n 1)" = \
		"domain 0x8001 mtu 1024 rate 100 qkey 0x1234 sl 3 tclass 104"
}

test_spelling_does_not_matter()
{
	local plain text

	plain=$(check 'lease 10\ndomain 0x800a mtu 4096 rate 2.5\n')
	expect "$plain" '=~' 'lease 10.*domain 0x800a mtu 4096 rate 2.5 '
	for text in \
		'LEASE 10\r\nDomain 0X800A MTU 4096 Rate 2.5\r\n' \
		'\xef\xbb\xbf\n\t lease=010 # caf\xc3\xa9\n\ndomain\t0xa  mtu = 4096 rate=2.5#' \
		'# a comment\rlease 0xa\rdomain 0x800a rate 2.5 mtu 4096'; do
		expect "$(check "$text")" = "$plain"
	done
}

test_bad_lines_are_named()
{
	local text cause

	while IFS='|' read -r text cause; do
		refuses "sa.conf:3: $cause" check "# one\r\ndomain 0xffff\r\n$text\r\nlease 5"
	done <<-'EOF'
		domain 0x8001 mtu 1500|mtu "1500" is not one of 256 512 .* 10240
		domain 0x8001 rate 7|rate "7" is not one of 2.5
		domain 0x8001 sl 16|sl "16" is not a number from 0 to 15
		domain 0x8001 tclass -1|tclass "-1" is not a number
		domain 0x8001 qkey 0x100000000|qkey "0x100000000" is not a key
		domain 0x8001 sl 1 sl 2|sl is given twice
		domain 0x8001 mtu|mtu needs a value
		domain 0x8001 lease 9|lease needs a line of its own
		domain 8001|domain "8001" is not a key .* with its 0x
		domain 0x8000|0x8000 is the invalid P_Key
		domain 0x7fff|domain 0xffff is given twice
		mtu 2048|mtu belongs on a domain's line
		colour blue|unknown setting "colour"
		sa-key 0x10000000000000000|sa-key .* is not a key
		lease\xc2\xa09|column 6: byte 0xc2
		l\0e\0|a NUL byte
	EOF
}

test_file_limits()
{
	refuses ':1025: more than 1024 domains' check "$(seq -f 'domain 0x%g' 1025)"
	refuses ':3: max-groups is less' check 'max-groups 1\ndomain 0x1\ndomain 0x2'
	refuses 'longer than 1048576 bytes' ipor-sa check -c /dev/zero
	refuses 'no such file' ipor-sa check -c "$TMP/absent"
	refuses 'is a directory' ipor-sa check -c "$TMP"
}

test_large_limits()
{
	expect "$("$SA_HELPERS/limits" && echo reached)" '=~' 'no multicast LID.*reached'
}

test_command_line()
{
	refuses 'unknown command "list"' ipor-sa list
	refuses 'config does not apply to reload' sa reload --config "$TMP/other"
	refuses 'port "0" is not a number' sa --port 0
	refuses 'no RDMA port absent/1' sa --config /dev/null --device absent
	refuses 'cannot reach the daemon' sa show
}

# A run that accepts nearly all or nearly none has not explored much.
fuzz()
{
	local accepted

	accepted=$("$SA_HELPERS/fuzz" "$1" "$IPOR_FUZZ_SEED" "$IPOR_FUZZ_COUNT")
	expect "$accepted" -gt $((IPOR_FUZZ_COUNT / 20))
	expect "$accepted" -lt $((IPOR_FUZZ_COUNT * 9 / 10))
}

test_fuzz_mads()
{
	fuzz mad
}

test_fuzz_configuration()
{
	fuzz config
}

run_tests "$@"
