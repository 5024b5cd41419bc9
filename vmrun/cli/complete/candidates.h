/* The lines that completion prints. Trusts no word: a guest names its own branches. */
#pragma once

#include <stdio.h>

#include "vmrun/cli/args/command.h"

#define COMPLETE_FILES ":files"
#define COMPLETE_FOLDERS ":folders"

struct candidates {
	FILE *out;
	const char *typed; /* the word under the cursor */
	int prefix_len;    /* length of a part, such as "--image=", that is not being completed */
	const struct invocation *call; /* the command, and its operands so far */
	struct err ignored;            /* what cannot be read is not offered */
};

/* Prints word if it starts with what was typed, and has no character special to a shell. */
void candidates_add(struct candidates *candidates, const char *word, const char *description);

/* Prints what can stand for usage: an option's value or an operand, as "IMAGE|FILE" or "kvm|tcg".
 */
void candidates_add_for(struct candidates *candidates, const char *usage);
