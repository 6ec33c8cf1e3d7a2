# shellcheck shell=bash
# Bash completion for rocm-lttng. Commands, options and channels come from the program itself.

_rocm_lttng() {
    local program=$1 word=$2 previous=$3 words lead=
    # Bash breaks --option=value into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && $previous == help ]]; then
        words="$("$program" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ $previous == --category || $previous == --exclude-category ]]; then
        words="$("$program" channels | cut -d' ' -f1) all core ext gpu hip hsa memory"
        lead=${word%"${word##*,}"}
    elif [[ $previous == --section ]]; then
        words=$("$program" summary --help | tr -d '\n' |
            sed 's/.*Show these, or \([^.]*\)\..*/\1/; s/[:,]/ /g')
        lead=${word%"${word##*,}"}
    elif [[ $previous == --format ]]; then
        words="text json csv"
    elif [[ $previous == --linux ]]; then
        words="tracepoints switches proc off"
    elif [[ $previous == --clock ]]; then
        words="now original"
    elif [[ $word == -* && " ${COMP_WORDS[*]:1:COMP_CWORD-1} " != *" -- "* ]]; then
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE 's/^  (-[a-z],|   ) (--[a-z-]+).*/\2/p')
    else
        return 0
    fi
    mapfile -t COMPREPLY < <(compgen -P "$lead" -W "$words" -- "${word#"$lead"}")
}

complete -o default -o bashdefault -F _rocm_lttng rocm-lttng
