# Completion for bash, with bash-completion. `durward --complete` knows what may be typed next.

_durward() {
	# shellcheck disable=SC2034 # _init_completion sets all four
	local cur prev words cword kind skipped word at=0

	_init_completion -n =: || return
	{
		read -r kind skipped
		[[ $kind != command && $cur == --*=* ]] && cur=${cur#*=}
		while IFS=$'\t' read -r word _; do
			[[ $word == "$cur"* ]] && COMPREPLY+=("$word")
		done
	} < <("${words[0]/#\~/$HOME}" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)

	case $kind in
	files) _filedir ;;
	directories) _filedir -d ;;
	command)
		# COMP_WORDS, which the offset counts in, is also split at = and :.
		for word in "${words[@]:0:skipped+1}"; do
			while [[ $word && $at -lt $COMP_CWORD ]]; do
				word=${word#"${COMP_WORDS[at++]}"}
			done
		done
		_command_offset "$at"
		;;
	esac
}

complete -F _durward durward
