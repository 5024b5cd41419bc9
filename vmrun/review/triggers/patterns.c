#include "vmrun/review/triggers/patterns.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/review/triggers/treepath.h"

#define WILDCARDS "*?[]\\"

struct pattern {
	struct pattern *next;
	const struct rule *rule;
	struct strv globs;
	size_t plain_len; /* of the first glob, up to its first wildcard */
	bool at_top;
	bool is_folder;
};

void patterns_add(struct patterns *patterns, const char *text, const struct rule *rule)
{
	AUTO_FREE char *folded = treepath_fold(text);
	struct pattern pattern = {
		.rule = rule,
		.at_top = *text == '/',
		.is_folder = str_ends_with(text, "/"),
	};
	struct pattern **list = &patterns->others;
	unsigned char tail;
	const char *first;

	strv_split(&pattern.globs, folded, strlen(folded), '/');
	if (pattern.globs.len == 0)
		return;
	first = pattern.globs.items[0];
	tail = first[strlen(first) - 1];
	pattern.plain_len = strcspn(first, WILDCARDS);
	if (pattern.plain_len > 0)
		list = &patterns->by_head[(unsigned char)*first];
	else if (!strchr(WILDCARDS, tail))
		list = &patterns->by_tail[tail];
	pattern.next = *list;
	*list = xcalloc(1, sizeof(pattern));
	**list = pattern;
}

char *patterns_quote(const char *text)
{
	struct buf quoted = { 0 };

	for (; *text; text++)
		buf_printf(&quoted, "%s%c", strchr(WILDCARDS, *text) ? "\\" : "", *text);
	return buf_take(&quoted);
}

/* Whether the pattern matches the path's components from index start on. */
static bool fits(const struct pattern *pattern, const struct strv *names, size_t start,
		 bool may_be_folder)
{
	size_t left = names->len - start;
	const struct strv *globs = &pattern->globs;

	if ((pattern->at_top && start > 0) || (left > globs->len && !pattern->is_folder) ||
	    (left < globs->len && !may_be_folder) ||
	    strncmp(globs->items[0], names->items[start], pattern->plain_len) != 0)
		return false;
	for (size_t i = 0; i < MIN(left, globs->len); i++)
		if (fnmatch(globs->items[i], names->items[start + i], 0) != 0)
			return false;
	return true;
}

static void note(struct matches *matches, const struct rule *rule)
{
	for (size_t i = 0; i < matches->len; i++)
		if (matches->rules[i] == rule)
			return;
	if (matches->len < MATCHES_MAX)
		matches->rules[matches->len++] = rule;
}

void patterns_match(const struct patterns *patterns, const char *folded, bool may_be_folder,
		    struct matches *out)
{
	AUTO(strv_free) struct strv names = { 0 };

	out->len = 0;
	strv_split(&names, folded, strlen(folded), '/');
	for (size_t i = 0; i < names.len; i++) {
		const char *name = names.items[i];
		const struct pattern *lists[] = {
			patterns->by_head[(unsigned char)name[0]],
			patterns->by_tail[(unsigned char)name[strlen(name) - 1]],
			patterns->others,
		};

		for (size_t j = 0; j < ARRAY_LEN(lists); j++)
			for (const struct pattern *each = lists[j]; each; each = each->next)
				if (fits(each, &names, i, may_be_folder))
					note(out, each->rule);
	}
}

bool patterns_match_word(const char *word, const char *const *globs)
{
	while (*globs && fnmatch(*globs, word, 0) != 0)
		globs++;
	return *globs;
}

static void free_list(struct pattern **list)
{
	while (*list) {
		struct pattern *first = *list;

		*list = first->next;
		strv_free(&first->globs);
		free(first);
	}
}

void patterns_free(struct patterns *patterns)
{
	for (size_t i = 0; i <= UCHAR_MAX; i++) {
		free_list(&patterns->by_head[i]);
		free_list(&patterns->by_tail[i]);
	}
	free_list(&patterns->others);
}
