# Bash completion for streamscope. Commands, options and formats come from the program's own help.

_streamscope() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words='' i
    COMPREPLY=()

    # record's own options end where the user's command begins.
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ $command == record && ${COMP_WORDS[i]} == -- ]]; then
            if declare -F _command_offset >/dev/null; then
                _command_offset $((i + 1))
            fi
            return
        fi
    done

    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        words=$("$program" --help | awk '/^  [a-z]/ { print $1 }')
    elif [[ $word == -* ]]; then
        words=$("$program" "$command" --help 2>/dev/null |
            sed -En 's/^ +(-[[:alnum:]], )?(--[a-z-]+).*/\2/p')
    elif [[ $previous == --format ]]; then
        words=$("$program" "$command" --help 2>/dev/null | grep -E '^ +(-., )?--format' |
            grep -owE 'text|table|csv|json|warnings')
    elif [[ $previous == --fail-on ]]; then
        # The list in the help's last paragraph; only the part after the last comma is completed.
        words=$("$program" report --help | sed -n '/^Rules:/,/^$/{/^ /s/,/ /gp}')
        mapfile -t COMPREPLY < <(compgen -P "${word%"${word##*,}"}" \
            -W "any hazard slowdown $words" -- "${word##*,}")
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _streamscope streamscope
