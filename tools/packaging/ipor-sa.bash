# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for ipor-sa(8)

_ipor_sa()
{
	local word words='show reload check --config --device --port --socket --version --help'

	COMPREPLY=()
	case $3 in
	-c | --config | -s | --socket)
		compopt -o default
		return
		;;
	-d | --device)
		for word in /sys/class/infiniband/"$2"*; do
			[[ ! -e $word ]] || COMPREPLY+=("$(printf %q "${word##*/}")")
		done
		return
		;;
	-p | --port)
		return
		;;
	esac

	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		case $word in
		show) words='--json --socket' ;;
		reload) words=--socket ;;
		check) words=--config ;;
		esac
	done
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

complete -F _ipor_sa ipor-sa
