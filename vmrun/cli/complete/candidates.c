#include "vmrun/cli/complete/candidates.h"

#include "common/base/str.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./=_"

void offer(struct offers *offers, const char *word, const char *description)
{
	if (!str_after(word, offers->typed + offers->kept) || word[strspn(word, PLAIN)])
		return;
	fprintf(offers->out, "%.*s%s\t%s\n", offers->kept, offers->typed, word, description);
}

void offer_paths(struct offers *offers, const char *kind)
{
	fprintf(offers->out, "%s\t%.*s\n", kind, offers->kept, offers->typed);
}
