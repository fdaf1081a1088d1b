# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernel's stacks at a tracepoint.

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
