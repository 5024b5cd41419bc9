# Completion for vmrun, which itself says what can come next.

function __vmrun_complete
    set --local words (commandline --tokenize --cut-at-cursor --current-process)
    set --local typed (commandline --current-token --cut-at-cursor | string unescape)
    set --local path (string replace --regex '^.*=' '' -- "$typed")
    set --local before (string match --regex '^.*=' -- "$typed")

    for line in ($words[1] __complete $words[2..] "$typed" 2>/dev/null)
        switch $line
            case :files
                printf '%s\n' "$before"(__fish_complete_path "$path")
            case :folders
                printf '%s\n' "$before"(__fish_complete_directories "$path")
            case '*'
                printf '%s\n' $line
        end
    end
end

complete --command vmrun --no-files --arguments '(__vmrun_complete)'
