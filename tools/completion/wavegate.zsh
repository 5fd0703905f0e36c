#compdef wavegate
# Completes the wavegate command with what `wavegate --complete` offers.

local previous=$words[CURRENT-1] current=$words[CURRENT] subcommand=
local -a candidates
((CURRENT == 2)) || subcommand=$words[2]
compset -P 1 '--*=' && previous=${current%%=*}
candidates=(${(f)"$(${~words[1]} --complete "$subcommand" "$previous" "$current" 2>/dev/null)"})
case $candidates in
  :files) _files ;;
  :folders) _files -/ ;;
  *)
    candidates=(${candidates/$'\t'/:})
    _describe wavegate candidates
    ;;
esac
