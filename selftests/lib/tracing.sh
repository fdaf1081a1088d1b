# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the kernel's work items do, by its tracepoints.

TRACING=/sys/kernel/tracing

# trace_workers EVENT FILTER COMMAND...: $TMP/stacks gets the stacks on which work
# items meet that event while the command runs.
trace_workers()
{
	local trigger=$TRACING/events/$1/trigger

	# Until its first use this file reads "7 (expanded: 1408)", which it would not take back.
	[[ $(<$TRACING/buffer_size_kb) =~ ([0-9]+)\)?$ ]]
	defer write $TRACING/buffer_size_kb "${BASH_REMATCH[1]}"
	write $TRACING/buffer_size_kb 8192
	: >$TRACING/trace
	defer write "$trigger" '!stacktrace'
	write "$trigger" "stacktrace if comm ~ \"kworker*\" && $2"
	"${@:3}"
	write "$trigger" '!stacktrace'
	cat $TRACING/trace >"$TMP/stacks"
}

# trace_work FUNCTION COMMAND...: for each run of that work item, its microseconds on
# the guest's one processor. What other tasks do while it sleeps does not count.
trace_work()
{
	local events='workqueue_execute_start workqueue_execute_end sched_switch'

	: >$TRACING/trace
	write $TRACING/set_event "$events"
	"${@:2}" >&2
	: >$TRACING/set_event
	sed -nE 's/^ *[^[]*-([0-9]+) +\[.* ([0-9]+)\.([0-9]{6}): /\1 \2\3 /p' $TRACING/trace |
		awk -v work="function $1( |\$)" '
			$1 in spent { spent[$1] += $2 - last }
			{ last = $2 }
			$0 !~ work { next }
			/_start:/ { spent[$1] = 0 }
			/_end:/ && $1 in spent { print spent[$1]; delete spent[$1] }'
}
