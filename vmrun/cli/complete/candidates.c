#include "vmrun/cli/complete/candidates.h"

#include "common/base/str.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./=_"

void candidates_add(struct candidates *candidates, const char *word, const char *description)
{
	if (!str_after(word, candidates->typed + candidates->prefix_len) ||
	    word[strspn(word, PLAIN)])
		return;
	fprintf(candidates->out, "%.*s%s\t%s\n", candidates->prefix_len, candidates->typed, word,
		description);
}

void candidates_add_paths(struct candidates *candidates, const char *kind)
{
	fprintf(candidates->out, "%s\t%.*s\n", kind, candidates->prefix_len, candidates->typed);
}
