# shellcheck shell=bash
# Bash completion for assay. It asks the program for its commands, flags, keys and built-in files.

_assay_shipped() { "$1" config --shipped | awk -v kind="$2" '$1 == kind { print $2 }'; }

_assay_words() {
	local program=$1 current=$2 previous=$3
	if ((COMP_CWORD == 1)); then
		"$program" --help | awk '/^  [a-z]/ { print $1 } END { print "--help --version" }'
		return
	fi
	case $previous in
	--set) "$program" config --keys | sed -n '/^# .*\(no difference\|profile\)/q; s/^[a-z].*/&=/p' ;;
	-c | --config) _assay_shipped "$program" campaign ;;
	--template) _assay_shipped "$program" template ;;
	--expect) echo violation clean ;;
	*) [[ $current != -* ]] || "$program" "${COMP_WORDS[1]}" --help |
		sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' ;;
	esac
}

_assay() {
	mapfile -t COMPREPLY < <(compgen -W "$(_assay_words "$@" 2> /dev/null)" -- "$2")
	case $3 in
	--set) compopt -o nospace 2> /dev/null ;;
	-c | --config | --template)
		compopt -o filenames 2> /dev/null
		mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$2")
		;;
	esac
	return 0
}

complete -o default -F _assay assay
