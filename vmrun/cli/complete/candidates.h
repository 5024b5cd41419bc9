/* The lines that completion prints. Trusts no word: a guest names its own branches. */
#pragma once

#include <stdio.h>

#define COMPLETE_FILES ":files"
#define COMPLETE_FOLDERS ":folders"

struct candidates {
	FILE *out;
	const char *typed; /* the word under the cursor */
	int prefix_len;    /* length of a part, such as "--image=", that is not being completed */
};

/* Prints word if it starts with what was typed, and has no character special to a shell. */
void candidates_add(struct candidates *candidates, const char *word, const char *description);

/* kind is COMPLETE_FILES or COMPLETE_FOLDERS. */
void candidates_add_paths(struct candidates *candidates, const char *kind);
