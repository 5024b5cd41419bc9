#include "bridge/hide/git_config.h"

#include <ctype.h>

#include "bridge/hide/wildmatch.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/base/str.h"

#define BLANKS " \t\r"

static const struct key {
	const char *section;
	const char *name;
	bool may_be_url;
} kept_keys[] = {
	{ "core", "repositoryformatversion", false },
	{ "core", "bare", false },
	{ "core", "worktree", false },
	{ "core", "filemode", false },
	{ "core", "symlinks", false },
	{ "core", "ignorecase", false },
	{ "core", "autocrlf", false },
	{ "core", "eol", false },
	{ "core", "sparsecheckout*", false },
	{ "index", "sparse", false },
	/* Only these: git refuses a repository with an extension that it does not know. */
	{ "extensions", "objectformat", false },
	{ "extensions", "partialclone", true },
	{ "extensions", "worktreeconfig", false },
	{ "remote", "url", true },
	{ "remote", "pushurl", true },
	{ "remote", "fetch", false },
	{ "remote", "promisor", false },
	{ "remote", "partialclonefilter", false },
	{ "branch", "remote", true },
	{ "branch", "merge", false },
	{ "submodule", "url", true },
	{ "submodule", "active", false },
};

struct parser {
	const char *at;
	struct buf section;
	struct buf subsection;
	bool header_written;
	bool has_error;
	struct buf name;
	struct buf value;
};

static void parser_free(struct parser *parser)
{
	buf_free(&parser->section);
	buf_free(&parser->subsection);
	buf_free(&parser->name);
	buf_free(&parser->value);
}

static bool take(struct parser *parser, const char *text)
{
	const char *rest = str_after(parser->at, text);

	parser->at = rest ?: parser->at;
	return rest;
}

static bool take_word(struct parser *parser, struct buf *out)
{
	buf_truncate(out, 0);
	while (isalnum((unsigned char)*parser->at) || *parser->at == '-')
		buf_append(out, parser->at++, 1);
	parser->at += strspn(parser->at, BLANKS);
	return out->len > 0;
}

static bool at_line_end(const struct parser *parser)
{
	return *parser->at == '\0' || *parser->at == '\n';
}

static bool parse_header(struct parser *parser)
{
	parser->header_written = false;
	buf_truncate(&parser->subsection, 0);
	if (!take_word(parser, &parser->section))
		return false;
	/* The old spelling, [section.subsection]. */
	if (take(parser, "."))
		while (!at_line_end(parser) && *parser->at != ']')
			buf_append(&parser->subsection,
				   &(char){ tolower((unsigned char)*parser->at++) }, 1);
	if (take(parser, "\"")) {
		while (!take(parser, "\"")) {
			take(parser, "\\");
			if (at_line_end(parser))
				return false;
			buf_append(&parser->subsection, parser->at++, 1);
		}
	}
	return take(parser, "]");
}

/* Escapes stay as they were written. */
static bool parse_value(struct parser *parser)
{
	struct buf *value = &parser->value;
	bool quoted = false;
	size_t trimmed_len = 0;

	parser->at += strspn(parser->at, BLANKS);
	while (!at_line_end(parser) && (quoted || !strchr("#;", *parser->at))) {
		size_t len = *parser->at == '\\' && parser->at[1] ? 2 : 1;

		if (take(parser, "\\\n") || take(parser, "\\\r\n"))
			continue;
		if (take(parser, "\"")) {
			quoted = !quoted;
			continue;
		}
		buf_append(value, parser->at, len);
		if (quoted || !strchr(BLANKS, *parser->at))
			trimmed_len = value->len;
		parser->at += len;
	}
	buf_truncate(value, trimmed_len);
	return !quoted;
}

/* Returns NULL to drop a value that is more than an address, such as ext::ssh and its command. */
static char *scrub_url(const char *url)
{
	const char *scheme_end = strstr(url, "://");
	const char *rest = scheme_end ? scheme_end + strlen("://") : url;
	const char *colon = strchr(url, ':');
	/* The last '@', since people leave '@' and '/' unescaped in passwords. */
	const char *at_sign = strrchr(rest, '@');
	const char *host = at_sign ? at_sign + 1 : rest;

	if (!colon)
		return xstrdup(url);
	if (colon[1] == ':' || (scheme_end && colon != scheme_end) ||
	    (at_sign && rest + strcspn(rest, "?#") < at_sign))
		return NULL;
	if (str_after(rest, "git@") == host)
		host = rest;
	return xasprintf("%.*s%.*s", (int)(rest - url), url, (int)strcspn(host, "?#"), host);
}

static const struct key *find_key(const struct parser *parser)
{
	/* A remote may be named by its URL, credentials included. */
	if (strpbrk(buf_str(&parser->subsection), ":\"\\"))
		return NULL;
	for (size_t i = 0; i < ARRAY_LEN(kept_keys); i++)
		if (wildmatch_name(kept_keys[i].section, buf_str(&parser->section), true) &&
		    wildmatch_name(kept_keys[i].name, buf_str(&parser->name), true))
			return &kept_keys[i];
	return NULL;
}

static void write_entry(struct parser *parser, struct buf *out)
{
	const struct key *key = find_key(parser);
	const char *written = buf_str(&parser->value);
	AUTO_FREE char *value = !key              ? NULL
				: key->may_be_url ? scrub_url(written)
						  : xstrdup(written);
	const char *quote = value && strpbrk(value, "#;" BLANKS) ? "\"" : "";

	if (!value)
		return;
	if (!parser->header_written && parser->subsection.len > 0)
		buf_printf(out, "[%s \"%s\"]\n", parser->section.data, parser->subsection.data);
	else if (!parser->header_written)
		buf_printf(out, "[%s]\n", parser->section.data);
	parser->header_written = true;
	buf_printf(out, "\t%s = %s%s%s\n", parser->name.data, quote, value, quote);
}

static bool parse_entry(struct parser *parser)
{
	buf_truncate(&parser->value, 0);
	if (!take_word(parser, &parser->name))
		return false;
	if (at_line_end(parser))
		buf_puts(&parser->value, "true");
	else if (!take(parser, "=") || !parse_value(parser))
		return false;
	return true;
}

static struct parser parser_over(const char *text)
{
	return (struct parser){ .at = str_after(text, UTF8_BOM) ?: text };
}

/* Returns false at the end of the text, or at a syntax error. */
static bool next_entry(struct parser *parser)
{
	while (!parser->has_error && *(parser->at += strspn(parser->at, BLANKS "\n"))) {
		if (take(parser, "#") || take(parser, ";"))
			parser->at = strchrnul(parser->at, '\n');
		else if (take(parser, "["))
			parser->has_error = !parse_header(parser);
		else if (parse_entry(parser))
			return true;
		else
			parser->has_error = true;
	}
	return false;
}

static bool is_key(const struct parser *parser, const char *section, const char *name)
{
	return parser->subsection.len == 0 &&
	       wildmatch_name(section, buf_str(&parser->section), true) &&
	       wildmatch_name(name, buf_str(&parser->name), true);
}

void git_config_scrub(const char *text, bool keeps_worktree, struct buf *out)
{
	AUTO(parser_free) struct parser parser = parser_over(text);

	while (next_entry(&parser))
		if (keeps_worktree ||
		    (!is_key(&parser, "core", "bare") && !is_key(&parser, "core", "worktree")))
			write_entry(&parser, out);
}

bool git_config_get(const char *text, const char *section, const char *name, struct buf *out)
{
	AUTO(parser_free) struct parser parser = parser_over(text);

	while (next_entry(&parser)) {
		if (is_key(&parser, section, name)) {
			buf_truncate(out, 0);
			buf_puts(out, buf_str(&parser.value));
		}
	}
	return !parser.has_error;
}
