# shellcheck shell=bash
# Completes the wavegate command from its own --help.

_wavegate() {
  local command=${1/#\~\//$HOME/} current=$2 previous=$3 subcommand=() candidates
  ((COMP_CWORD == 1)) || subcommand=("${COMP_WORDS[1]}")
  # Bash makes three words of --device=cpu.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  # shellcheck disable=SC2016 # The dollars are awk's.
  candidates=$("$command" "${subcommand[@]}" --help 2>/dev/null |
    previous=$previous current=$current awk '@candidates@' | cut -f1)
  COMPREPLY=()
  case $candidates in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$current") ;;
  esac
}

complete -F _wavegate wavegate
