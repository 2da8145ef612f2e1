# Bash completion for symfuzz. Commands and options come from its own --help.
_symfuzz() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices= i
    COMPREPLY=()
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [ "${COMP_WORDS[i]}" = -- ]; then
            ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return 0
        fi
    done
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$1" --help | awk '/^Example/ { exit } /^  [a-z]/ { print $1 }')"
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | awk '/^  -/ { print $1 }')
    elif [[ $previous == --strategy || $previous == --executor ]]; then
        choices=$("$1" fuzz --help | sed -n "s/^  $previous NAME *//; T; s/,\| or//g; p")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _symfuzz symfuzz
