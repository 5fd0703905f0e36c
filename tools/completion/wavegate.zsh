#compdef wavegate
# Completes the wavegate command from its own --help.

local previous=$words[CURRENT-1] current=$words[CURRENT]
local -a subcommand candidates
((CURRENT == 2)) || subcommand=($words[2])
compset -P 1 '--*=' && previous=${current%%=*}
candidates=(${(f)"$(${~words[1]} $subcommand --help 2>/dev/null |
  previous=$previous current=$current awk '@candidates@')"})
case $candidates in
  :files) _files ;;
  :folders) _files -/ ;;
  *)
    candidates=(${candidates/$'\t'/:})
    _describe wavegate candidates
    ;;
esac
