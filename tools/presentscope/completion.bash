# Bash completion for presentscope. Commands, options and their values are read from --help.
# shellcheck shell=bash

# Prints the words that option $3 of command $2 takes, if its help ends in "a, b or c".
_presentscope_choices() {
    "$1" "$2" --help 2>/dev/null | tr -s ' \n' ' ' | sed 's/ \(-[a-z], \)\?--/\n--/g' |
        sed -n "s/^$3 [A-Z]* .*: \([a-z0-9_, -]* or [a-z0-9_-]*\).*/\1/p" | sed 's/,\| or//g'
}

_presentscope() {
    local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} words i
    COMPREPLY=()

    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ $command == run && ${COMP_WORDS[i]} == -- ]] || continue
        ((COMP_CWORD > i + 1)) || mapfile -t COMPREPLY < <(compgen -c -- "$current")
        return 0
    done

    if ((COMP_CWORD == 1)); then
        words=$("$program" --help | sed -n '/^Commands/,/^Examples/s/^  \(-h, \)\?\([a-z-]*\) .*/\2/p')
    elif [[ $current == -* ]]; then
        words=$("$program" "$command" --help 2>/dev/null |
            sed -n 's/^  \(-[a-z], \)\?\(--[a-z0-9.-]*\).*/\2/p')
    elif [[ $command == ctl && $previous == ctl ]]; then
        words='list status start stop save mark set'
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        words=$(_presentscope_choices "$program" "$command" "$previous")
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current")
}

complete -o default -F _presentscope presentscope
