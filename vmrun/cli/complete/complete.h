/*
 * Completion. The scripts for each shell hold no list of their own: they run
 * `vmrun __complete WORD...` with the words so far, the last being the one under the cursor, and
 * get a line for each word that it could become: the word, a tab, and a description. In place of
 * a word, a line may have ":files" or ":folders", which the shell lists itself. After
 * its tab comes the start of the typed word that is no part of the path, such as "--share=docs=".
 */
#pragma once

#include "vmrun/cli/args/command.h"

#define COMPLETE_COMMAND "__complete"

/* commands and words both end with NULL. Whatever cannot be read is not offered. */
void complete_print(const struct command *const *commands, const char *const *words);
