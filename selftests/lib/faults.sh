# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernel's fault injection. A source of faults is a folder in $FAULTS:
# failslab, fail_page_alloc or softib/fail_verbs.

FAULTS=/sys/kernel/debug

needs_fault_injection()
{
	[[ -d $FAULTS/failslab && -d $FAULTS/fail_page_alloc ]] || skip "needs fault injection"
}

# filter_stacks SOURCE require|reject FUNCTION|ipor
filter_stacks()
{
	local start end

	if [[ $3 == ipor ]]; then
		read -r start end < <(grep ' [tT] .*\[ipor\]' /proc/kallsyms | sort |
			sed -n '1p;$p' | cut -d' ' -f1 | xargs)
	else
		read -r start end < <(grep ' [tT] ' /proc/kallsyms | sort |
			grep -v '\.cold' | grep -A1 " $3\b" | cut -d' ' -f1 | xargs)
	fi
	override "$FAULTS/$1/$2-start" "0x$start"
	override "$FAULTS/$1/$2-end" "0x$end"
}

# aim_faults SOURCE FUNCTION|ipor: only what is called below it can fail.
aim_faults()
{
	filter_stacks "$1" require "$2"
	override "$FAULTS/$1/verbose" 0
	[[ $1 == softib/* ]] || override "$FAULTS/$1/ignore-gfp-wait" N
}
