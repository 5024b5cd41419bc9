#include "common/yaml/hints.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"

static const char *const odd_quotes[] = {
	"\u2018", "\u2019", "\u201a", "\u201c", "\u201d", "\u201e", NULL,
};
static const char *const odd_spaces[] = {
	"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200b",
	"\u202f", "\u2060", "\u3000", "\ufeff", NULL,
};
static const char *const odd_dashes[] = { "\u2013 ", "\u2014 ", "\u2022 ", NULL };

struct hint_excerpt hint_excerpt(const char *text)
{
	AUTO_FREE char *escaped = escape_dup(text, ESCAPE_LINE);
	size_t len = strnlen(escaped, HINT_EXCERPT_MAX);
	struct hint_excerpt excerpt;

	while ((escaped[len] & 0xc0) == 0x80)
		len--;
	snprintf(excerpt.text, sizeof(excerpt.text), "%.*s%s", (int)len, escaped,
		 escaped[len] ? "..." : "");
	return excerpt;
}

/* What follows the mark that text starts with, or NULL. */
static const char *after_any(const char *text, const char *const *marks)
{
	const char *rest = NULL;

	for (; *marks && !rest; marks++)
		rest = str_after(text, *marks);
	return rest;
}

static bool contains_any(const char *text, const char *const *marks)
{
	while (*marks && !strstr(text, *marks))
		marks++;
	return *marks;
}

static bool ends_with_any(const char *text, const char *const *marks)
{
	while (*marks && !str_ends_with(text, *marks))
		marks++;
	return *marks;
}

/* Between two words such a space is only text. Elsewhere YAML would have dropped or obeyed it. */
static bool has_odd_space(const char *text)
{
	for (const char *at = text; *at; at++) {
		const char *rest = *at & 0x80 ? after_any(at, odd_spaces) : NULL;

		if (rest && (at == text || *rest == '\0' || *rest == '#' || at[-1] == ':' ||
			     (at == text + 1 && text[0] == '-')))
			return true;
	}
	return false;
}

/* A sentence that merely opens with a quotation is not a quoted value. */
static bool has_odd_quotes(const char *text)
{
	const char *rest = after_any(text, odd_quotes);

	return rest && (ends_with_any(rest, odd_quotes) || !contains_any(rest, odd_quotes));
}

static int fail(struct err *err, const char *what, const char *fix)
{
	err_format(err, 0, "%s", what);
	return err_hint(err, "%s", fix);
}

static int fail_odd_quotes(struct err *err)
{
	return fail(err, "typographic quotes do not quote a value",
		    "Retype them as \" or '. To keep them, put straight quotes around the value.");
}

int hint_check_plain(const char *text, struct err *err)
{
	if (has_odd_space(text))
		return fail(err, "a no-break or invisible space stands for an ordinary one",
			    "Retype the spaces on this line. To keep it, quote the value.");
	if (has_odd_quotes(text))
		return fail_odd_quotes(err);
	if (after_any(text, odd_dashes))
		return fail(err, "a typographic dash or bullet does not start a list item",
			    "Retype it as '-'. To keep it, quote the value.");
	return 0;
}

int hint_check_colon(const char *text, struct err *err)
{
	size_t len = 0;

	while (isalnum((unsigned char)text[len]) || text[len] == '-' || text[len] == '_')
		len++;
	if (len == 0 || text[len] != ':' || isspace((unsigned char)text[len + 1]) ||
	    text[len + 1] == '\0' || str_after(text + len, "://"))
		return 0;
	err_format(err, 0, "no space after the colon in '%s'", hint_excerpt(text).text);
	return err_hint(err, "Put a space after '%.*s:'.", (int)MIN(len, HINT_EXCERPT_MAX), text);
}

/* A copy of the line with this index; empty if there is none. */
static char *line_at(const char *source, size_t index)
{
	for (; index > 0 && *source; index--)
		source += strcspn(source, "\n") + 1;
	return xstrndup(source, strcspn(source, "\n"));
}

/* libyaml counts columns in characters. */
static char character_at(const char *source, yaml_mark_t mark)
{
	AUTO_FREE char *line = line_at(source, mark.line);
	const char *at = line;

	for (size_t column = 0; *at; at++)
		if ((*at & 0xc0) != 0x80 && column++ == mark.column)
			break;
	return *at;
}

/* Fails if a line that is known to be near the fault shows a slip. */
static int check_line(const char *source, size_t index, struct err *err)
{
	AUTO_FREE char *line = line_at(source, index);
	const char *content = line + strspn(line, " \t-");

	if (*content == '#')
		return 0;
	if (memchr(line, '\t', content - line))
		return fail(err, "a tab is used as indentation", "Indent with spaces.");
	if (hint_check_plain(content, err) < 0)
		return -1;
	/* In a list, host:port is a fine value. */
	return memchr(line, '-', content - line) ? 0 : hint_check_colon(content, err);
}

/* The nearest line above index that is neither blank nor a comment, or else index. */
static size_t content_before(const char *source, size_t index)
{
	size_t found = index;

	for (size_t i = 0; i < index && *source; i++) {
		if (!strchr("#\n", source[strspn(source, " ")]))
			found = i;
		source += strcspn(source, "\n") + 1;
	}
	return found;
}

/* What libyaml says, in part, and the likely fix. */
static const struct {
	const char *words;
	const char *fix;
} fixes[] = {
	{ "escape", "Inside double quotes write \\ as \\\\, or use single quotes." },
	{ "hexdecimal", "Inside double quotes write \\ as \\\\, or use single quotes." },
	{ "quoted scalar", "Close the quote that opens on this line." },
	{ "flow sequence", "Separate the items with commas, quote odd ones, and end with ']'." },
	{ "flow mapping", "Separate the pairs with commas, quote odd values, and end with '}'." },
	{ "simple key", "Write 'key: value', or indent the line if it continues the one above." },
	{ "mapping values", "Quote a value that contains ': ', and line up the keys of one map." },
	{ "document start", "Line up the top-level keys, and put nothing after '...'." },
	{ "", "Check the indentation, and quote the whole value if it holds punctuation." },
};

static void explain_in_general(const char *problem, const char *context, struct err *err)
{
	size_t i = 0;

	while (!strstr(problem, fixes[i].words) && !strstr(context, fixes[i].words))
		i++;
	err_format(err, 0, "not valid YAML: %s%s%s", problem, *context ? " " : "", context);
	err_add_line(err, "%s", fixes[i].fix);
}

size_t hint_explain(const yaml_parser_t *parser, const char *source, struct err *err)
{
	const char *problem = parser->problem ? parser->problem : "out of memory";
	const char *context = parser->context ? parser->context : "";
	char first = *context ? character_at(source, parser->context_mark) : '\0';
	/* What was never closed is noticed only later; the fault is where it opened. */
	bool unclosed = strstr(context, "simple key") || strstr(problem, "expected ','") ||
			strstr(problem, "found unexpected");
	size_t index = (unclosed ? parser->context_mark : parser->problem_mark).line;
	size_t before = content_before(source, index);
	AUTO_FREE char *line = line_at(source, index);

	if (str_after(line, "```")) {
		fail(err, "a Markdown fence is not YAML", "Remove the lines that start with ```.");
		return index + 1;
	}
	if (parser->error == YAML_SCANNER_ERROR && first && strchr("*@`%&!", first)) {
		err_format(err, 0, "an unquoted value cannot start with '%c'", first);
		err_add_line(err, "Quote it: \"%c...\".", first);
		return parser->context_mark.line + 1;
	}
	if (check_line(source, index, err) < 0)
		return index + 1;
	/* A line that failed to be a key is read as text, which runs on to the next colon. */
	if (strstr(problem, "mapping values") && check_line(source, before, err) < 0)
		return before + 1;
	if (strpbrk(line, "\"'") && ends_with_any(line, odd_quotes))
		fail_odd_quotes(err);
	else
		explain_in_general(problem, context, err);
	return index + 1;
}
