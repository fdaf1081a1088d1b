# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for ipor(8)

_ipor()
{
	local file

	COMPREPLY=()
	if [[ $2 == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W '--json --help --version' -- "$2")
	elif [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " != *' show '* ]]; then
		mapfile -t COMPREPLY < <(compgen -W show -- "$2")
	else
		# Not by kind, which in drop-in mode can be ipoib.
		for file in /sys/class/net/"$2"*/pkey; do
			[[ -e $file ]] || continue
			file=${file%/pkey}
			COMPREPLY+=("$(printf %q "${file##*/}")")
		done
	fi
}

complete -F _ipor ipor
