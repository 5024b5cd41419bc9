/* Tells git's own folders from others. What shows of one is in made_up.h. */
#pragma once

#include <stdbool.h>

/* Whether a folder is laid out as git's own, whatever its name. */
bool git_dir_is_one(int dir_fd);

/* Whether such a folder is a linked worktree's, which keeps only its own HEAD and index. */
bool git_dir_is_linked(int dir_fd);
