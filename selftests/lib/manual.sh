# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The commands in Documentation/. Every literal block, which follows "::", is
# shell. A comment ".. block: NAME" names the next one; the others go by number.

CHECKOUT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# manual_lines PAGE: the lines of all blocks, each after its block's name and a tab
manual_lines()
{
	awk '
		/^$/ { if (margin) print name "\t"; next }
		{ indent = match($0, /[^ ]/) }
		announced { margin = indent; announced = 0 }
		margin && indent >= margin { print name "\t" substr($0, margin); next }
		{ margin = 0 }
		/^\.\. block: / { label = $3 }
		/::$/ && $1 != ".." { blocks++; name = label ? label : blocks; label = ""; announced = 1 }
	' "$CHECKOUT/Documentation/$1.rst"
}

# manual_blocks PAGE: their names
manual_blocks()
{
	manual_lines "$1" | cut -f1 | uniq
}

# manual_block PAGE NAME
manual_block()
{
	manual_lines "$1" | sed -n "s/^$2\t//p" | grep '' || {
		echo "$1.rst has no block '$2'" >&2
		return 1
	}
}

# follow PAGE NAME [WRAPPER...]: run that block, up to its first failing command.
follow()
{
	local commands

	commands=$(manual_block "$1" "$2") && "${@:3}" bash -exo pipefail -c "$commands"
}
