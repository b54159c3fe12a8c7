# `durward --complete` knows what may be typed next.

function __durward_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -l answer ($program --complete $words[2..] "$current" 2>/dev/null)
    set -l flag (string match --regex -- '^--[^=]*=' "$current")
    set -l value (string replace --regex -- '^--[^=]*=' '' "$current")

    switch "$answer[1]"
        case 'command *'
            set -l first (math (string split ' ' $answer[1])[2] + 2)
            complete --do-complete (string join -- ' ' (string escape -- $words[$first..]) "$current")
        case files
            # For a command that it does not know, fish offers files.
            printf '%s\n' "$flag"(complete --do-complete "__durward_files $value")
        case directories
            printf '%s\n' "$flag"(__fish_complete_directories "$value")
        case words
            printf '%s\n' "$flag"$answer[2..]
    end
end

complete --command durward --no-files --keep-order --arguments '(__durward_complete)'
