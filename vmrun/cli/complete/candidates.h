/* The lines that completion prints. Trusts no word: a guest names its own branches. */
#pragma once

#include <stdio.h>

#define COMPLETE_FILES ":files"
#define COMPLETE_FOLDERS ":folders"

struct offers {
	FILE *out;
	const char *typed; /* the word under the cursor */
	int kept;          /* how much of it, such as "--image=", comes before what is offered */
};

/* Prints word if it goes on from what was typed, and would be plain text to any shell. */
void offer(struct offers *offers, const char *word, const char *description);

/* kind is COMPLETE_FILES or COMPLETE_FOLDERS. */
void offer_paths(struct offers *offers, const char *kind);
