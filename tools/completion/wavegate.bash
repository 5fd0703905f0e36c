# shellcheck shell=bash
# Completes the wavegate command with what `wavegate --complete` offers.

_wavegate() {
  local command=${1/#\~\//$HOME/} current=$2 previous=$3 subcommand="" candidates
  ((COMP_CWORD == 1)) || subcommand=${COMP_WORDS[1]}
  # Bash makes three words of --device=cpu.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  candidates=$("$command" --complete "$subcommand" "$previous" "$current" 2>/dev/null | cut -f1)
  COMPREPLY=()
  case $candidates in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$current") ;;
  esac
}

complete -F _wavegate wavegate
