# Completion for vmrun, which itself says what can come next.

function __vmrun_complete
    set --local words (commandline --tokenize --cut-at-cursor --current-process)
    set --local token (commandline --current-token --cut-at-cursor)
    set --local typed (string unescape -- "$token")

    for line in ($words[1] __complete $words[2..] "$typed" 2>/dev/null)
        set --local fields (string split --max 1 \t -- $line)
        set --local path (string replace -- "$fields[2]" '' "$token")

        switch $fields[1]
            case :files
                # Fish lists files for a command that it does not know, and expands ~ for them.
                printf '%s\n' "$fields[2]"(complete --do-complete "__vmrun_unknown $path")
            case :folders
                printf '%s\n' "$fields[2]"(__fish_complete_directories "$path")
            case '*'
                printf '%s\n' $line
        end
    end
end

complete --command vmrun --no-files --arguments '(__vmrun_complete)'
