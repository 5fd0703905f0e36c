# Completes the wavegate command with what `wavegate --complete` offers.

function __wavegate_candidates
    set -l words (commandline -opc)
    set -l previous $words[-1]
    set -l current (commandline -ct)
    set -l option (string match -r -- '^--[^=]*=' "$current")
    if test -n "$option"
        set previous (string trim -r -c = -- $option)
        set current (string replace -- $option '' $current)
    end
    set -l candidates (command $words[1] --complete "$words[2]" "$previous" "$current" 2>/dev/null)
    switch "$candidates"
        case :files
            set candidates (__fish_complete_path "$current")
        case :folders
            set candidates (__fish_complete_directories "$current")
    end
    string join \n -- "$option"$candidates
end

complete -c wavegate -f -a '(__wavegate_candidates)'
