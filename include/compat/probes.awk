# SPDX-License-Identifier: GPL-2.0
# Usage: CC -fsyntax-only probes.c 2>&1 | awk -f probes.awk probes.c - >probed.h

function join(list, item) {
	return list (list ? ", " : "") item
}

function say(text) {
	print "ipor: " text | "cat >&2"
}

# Each line of probes.c belongs to the last probe that started.
NR == FNR {
	if (/^(PROBE|OPTIONAL|REQUIRED)\(/) {
		split($0, words, /[(,]/)
		split($0, quoted, "\"")
		name[++count] = words[2]
		kind[count] = words[1]
		title[count] = quoted[2]
	}
	probe_at[FNR] = count
	next
}

/: warning: / { in_error = 0 }
/error: / { in_error = 1; first_error = first_error ? first_error : $0 }

# An error within one of the kernel's macros names the probe only in a note.
in_error && /(error|note): / && match($0, /probes\.c:[0-9]+/) {
	probe = probe_at[substr($0, RSTART + 9, RLENGTH - 9)]
	failed[probe] = 1
}

END {
	for (i = 1; i < count; i++) {
		print "#define IPOR_HAVE_" name[i], failed[i] ? 0 : 1
		if (failed[i] && kind[i] == "OPTIONAL")
			left_out = join(left_out, title[i])
		if (failed[i] && kind[i] == "REQUIRED")
			missing = join(missing, title[i])
	}
	print "#define IPOR_LEFT_OUT \"" (left_out ? left_out : "nothing") "\""

	if (!failed[count])
		say("IPoR needs Linux 5.10 or later, and these headers do not compile: " first_error)
	else if (missing)
		say("this kernel cannot run IPoR, since it lacks " missing)
	else if (left_out)
		say("left out for this kernel: " left_out)
	exit !failed[count] || missing != ""
}
