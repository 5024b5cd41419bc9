#include "bridge/hide/ignore.h"

#include "bridge/hide/wildmatch.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define PART_OVERHEAD_BYTES 64

static void trim_spaces(char *line)
{
	char *end = line;

	for (char *at = line; *at; at++) {
		bool escaped = *at == '\\' && at[1];

		at += escaped;
		if (escaped || *at != ' ')
			end = at + 1;
	}
	*end = '\0';
}

static void add_part(struct strv *parts, const char *start, size_t len)
{
	bool only_stars = len > 1 && strspn(start, "*") >= len;

	strv_push_owned(parts, only_stars ? xstrdup(WILDMATCH_ANY_DIRS) : xstrndup(start, len));
}

/* Returns false if the pattern is broken. A slash within a [set] divides nothing. */
static bool split(const char *pattern, struct strv *parts)
{
	const char *start = pattern;
	const char *at = pattern;

	for (size_t len; *at; at += len) {
		len = wildmatch_element_len(at);
		if (len == 0)
			return false;
		if (at[len - 1] == '/') {
			add_part(parts, start, at - start);
			start = at + len;
		}
	}
	add_part(parts, start, at - start);
	/* A last "**" is for all that is inside a folder, and not for the folder. */
	if (str_eq(parts->items[parts->len - 1], WILDMATCH_ANY_DIRS))
		strv_push(parts, "*");
	return true;
}

void ignore_push(struct ignore_list *list, struct ignore_rule rule)
{
	ARRAY_PUSH(list->rules, list->len, rule);
	list->bytes +=
		2 * (sizeof(rule) + strlen(rule.text)) + (rule.parts.len + 1) * PART_OVERHEAD_BYTES;
}

void ignore_add(struct ignore_list *list, const char *text, bool negated)
{
	struct ignore_rule rule = { .negated = negated, .wants_dir = str_ends_with(text, "/") };
	AUTO_FREE char *pattern = xstrndup(text, strlen(text) - rule.wants_dir);

	if (!strchr(pattern, '/'))
		strv_push(&rule.parts, WILDMATCH_ANY_DIRS);
	if (*pattern && split(pattern + (*pattern == '/'), &rule.parts)) {
		rule.text = xstrdup(text);
		ignore_push(list, rule);
	} else {
		strv_free(&rule.parts);
	}
}

char *ignore_next_line(struct cursor *text)
{
	struct cursor bytes;

	if (!cursor_field(text, '\n', &bytes))
		return NULL;
	return xstrndup(bytes.at,
			bytes.left - (bytes.left > 0 && bytes.at[bytes.left - 1] == '\r'));
}

void ignore_parse(struct ignore_list *list, struct cursor text)
{
	cursor_skip_text(&text, UTF8_BOM);
	for (char *line; (line = ignore_next_line(&text)); free(line)) {
		trim_spaces(line);
		if (*line != '#')
			ignore_add(list, line + (*line == '!'), *line == '!');
	}
}

const struct ignore_rule *ignore_match(const struct ignore_list *list, const char *const *names,
				       size_t count, bool is_dir, bool folds_case)
{
	for (size_t i = list->len; i-- > 0;) {
		const struct ignore_rule *rule = &list->rules[i];

		if ((is_dir || !rule->wants_dir) &&
		    wildmatch_path(&rule->parts, names, count, folds_case))
			return rule;
	}
	return NULL;
}

void ignore_free(struct ignore_list *list)
{
	for (size_t i = 0; i < list->len; i++) {
		free(list->rules[i].text);
		strv_free(&list->rules[i].parts);
	}
	free(list->rules);
	*list = (struct ignore_list){ 0 };
}
