# Completion for vmrun, which itself says what can come next.

_vmrun() {
	local words=() joins='' word before i

	COMPREPLY=()
	if [[ $3 == *[\<\>] ]]; then
		compopt -o default
		return
	fi
	# Bash has also cut the words at = and :, and $2 is the last piece as far as the cursor.
	for ((i = 1; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		[[ $i != "$COMP_CWORD" || $word == [=:] ]] || word=$2
		[[ ${#words[@]} != 0 && ($joins || $word == [=:]) ]] || words+=('')
		words[-1]+=${word//[\'\"\\]/}
		joins=
		[[ $word != [=:] ]] || joins=yes
	done
	before=${words[-1]%"$2"}
	while IFS=$'\t' read -r word _; do
		case $word in
		:files) compopt -o default ;;
		:folders) compopt -o dirnames ;;
		*) COMPREPLY+=("${word#"$before"}") ;;
		esac
		[[ $word != *= ]] || compopt -o nospace
	done < <("${1/#\~/$HOME}" __complete "${words[@]}" 2>/dev/null)
}

complete -F _vmrun vmrun
