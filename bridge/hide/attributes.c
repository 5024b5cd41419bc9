#include "bridge/hide/attributes.h"

#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define BLANKS " \t\r"
#define MACRO_PREFIX "[attr]"

enum effect {
	SAYS_NOTHING,
	SETS_FILTER,
	SETS_NONE,
};

bool attributes_driver_counts(const char *driver)
{
	return !str_eq(driver, "lfs") && !str_eq(driver, "annex");
}

static bool is_defined(const struct filters *filters, const char *driver)
{
	return filters->any_driver ? attributes_driver_counts(driver)
				   : strv_contains(&filters->drivers, driver);
}

/* What the attributes on one line do to the filter. The last that mentions it wins. */
static enum effect effect_of(const struct filters *filters, char *words)
{
	enum effect effect = SAYS_NOTHING;

	for (const char *word; (word = strsep(&words, BLANKS));) {
		const char *driver = str_after(word, "filter=");

		if (driver)
			effect = is_defined(filters, driver) ? SETS_FILTER : SETS_NONE;
		else if (str_eq(word + (*word == '-' || *word == '!'), "filter"))
			effect = SETS_NONE;
		else if (strv_contains(&filters->macros, word))
			effect = SETS_FILTER;
	}
	return effect;
}

/* Reads what follows a backslash, as C does. */
static char take_escape(char **at)
{
	static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
	const char *letter = strchr(letters, **at);
	char byte = 0;

	if (strspn(*at, "01234567") < 3) {
		byte = *(*at)++;
		return letter ? meanings[letter - letters] : byte;
	}
	for (int i = 0; i < 3; i++)
		byte = (char)((unsigned char)byte << 3 | (*(*at)++ - '0'));
	return byte;
}

/* Appends the line's first field, and returns what follows it. */
static char *take_pattern(char *line, struct buf *pattern)
{
	size_t len = strcspn(line, BLANKS);

	for (char *at = line + 1; *line == '"' && *at;) {
		char byte = *at++;

		if (byte == '"')
			return at;
		if (byte == '\\' && *at)
			byte = take_escape(&at);
		buf_append(pattern, &byte, 1);
	}
	/* Git reads broken quotes as plain text too. */
	buf_truncate(pattern, 0);
	buf_append(pattern, line, len);
	return line + len;
}

/* Skips to the next line that mentions the filter attribute, and reads it. */
static enum effect next_line(const struct filters *filters, struct cursor *text,
			     struct buf *pattern)
{
	enum effect effect = SAYS_NOTHING;

	for (char *line; effect == SAYS_NOTHING && (line = ignore_next_line(text)); free(line)) {
		char *start = line + strspn(line, BLANKS);

		buf_free(pattern);
		if (*start != '#')
			effect = effect_of(filters, take_pattern(start, pattern));
	}
	return effect;
}

bool attributes_learn_macros(struct filters *filters, struct cursor text)
{
	AUTO(buf_free) struct buf pattern = { 0 };
	struct cursor rest;

	cursor_skip_text(&text, UTF8_BOM);
	rest = text;
	for (enum effect effect; (effect = next_line(filters, &rest, &pattern));) {
		const char *name = str_after(buf_str(&pattern), MACRO_PREFIX);

		if (effect != SETS_FILTER || !name || !*name ||
		    strv_contains(&filters->macros, name))
			continue;
		if (filters->macros.len == ATTRIBUTES_MACROS_MAX)
			return false;
		strv_push(&filters->macros, name);
		/* An earlier macro may use this one. */
		rest = text;
	}
	return true;
}

void attributes_parse(const struct filters *filters, struct cursor text, struct ignore_list *list)
{
	AUTO(buf_free) struct buf pattern = { 0 };

	cursor_skip_text(&text, UTF8_BOM);
	for (enum effect effect; (effect = next_line(filters, &text, &pattern));)
		if (*buf_str(&pattern) != '!' && !str_after(buf_str(&pattern), MACRO_PREFIX))
			ignore_add(list, buf_str(&pattern), effect == SETS_NONE);
}

void filters_free(struct filters *filters)
{
	strv_free(&filters->drivers);
	strv_free(&filters->macros);
}
