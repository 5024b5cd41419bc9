# Completion for vmrun, which itself says what can come next.

# _vmrun_paths OPTION ACTION PATH CUT: as compopt and compgen name a kind of path. CUT is the start
# of PATH that bash has taken for other words. Only if there is none can it list the paths itself.
_vmrun_paths() {
	local path

	if [[ -z $4 ]]; then
		compopt -o "$1"
		return
	fi
	compopt -o filenames
	while IFS= read -r path; do
		if [[ -d ${path/#\~/$HOME} ]]; then
			path+=/
			compopt -o nospace
		fi
		COMPREPLY+=("${path#"$4"}")
	done < <(compgen -A "$2" -- "$3")
}

_vmrun() {
	local words=() joins='' word lead before i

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
	before=${words[-1]%"${2//[\'\"\\]/}"}
	while IFS=$'\t' read -r word lead; do
		case $word in
		:files) _vmrun_paths default file "${words[-1]#"$lead"}" "${before#"$lead"}" ;;
		:folders) _vmrun_paths dirnames directory "${words[-1]#"$lead"}" "${before#"$lead"}" ;;
		*) COMPREPLY+=("${word#"$before"}") ;;
		esac
		[[ $word != *= ]] || compopt -o nospace
	done < <("${1/#\~/$HOME}" __complete "${words[@]}" 2>/dev/null)
}

complete -F _vmrun vmrun
