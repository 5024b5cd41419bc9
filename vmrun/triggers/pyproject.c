/* pyproject.toml, read just far enough to tell where each of its statements ends. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/strv.h"
#include "vmrun/triggers/manifests.h"

#define TABLE_NAME_MAX 200 /* under a longer header, everything counts */

static bool take(struct cursor *in, const char *text, struct buf *out)
{
	size_t len = strlen(text);
	struct cursor taken;

	if (in->left < len || memcmp(in->at, text, len) != 0)
		return false;
	buf_puts(out, text);
	return cursor_bytes(in, len, &taken);
}

static void take_byte(struct cursor *in, struct buf *out)
{
	char byte;

	if (cursor_copy(in, &byte, 1))
		buf_append(out, byte ? &byte : "?", 1);
}

static bool take_string(struct cursor *in, struct buf *out)
{
	for (const char *const *quote = ARGV("\"\"\"", "'''", "\"", "'"); *quote; quote++) {
		if (!take(in, *quote, out))
			continue;
		while (in->left > 0 && !take(in, *quote, out)) {
			if (**quote == '"')
				take(in, "\\", out);
			take_byte(in, out);
		}
		/* Quotes just before the closing three are part of the string. */
		while (strlen(*quote) == 3 && take(in, *quote + 2, out))
			continue;
		return true;
	}
	return false;
}

/* A table's header, or a key with its value, less comments and spaces. */
static void take_statement(struct cursor *in, struct buf *out)
{
	bool in_comment = false;
	long depth = 0;
	char c = 0;

	while ((!in_comment && take_string(in, out)) || cursor_copy(in, &c, 1)) {
		in_comment = c == '#' || (in_comment && c != '\n');
		if (c == '\n' && depth <= 0)
			return;
		if (!in_comment && !strchr(" \t\r\n", c)) {
			depth += (c == '[' || c == '{') - (c == ']' || c == '}');
			buf_append(out, &c, 1);
		}
		c = 0;
	}
}

/* A backslash could spell any of the others. */
static bool is_about_building(const char *key)
{
	for (const char *const *word = ARGV("build-system", "hooks", "cmdclass", "poetry.build",
					    "build-dependencies", "requires-plugins", "\\");
	     *word; word++)
		if (strstr(key, *word))
			return true;
	return false;
}

static char *build_statements(struct cursor in)
{
	AUTO(buf_free) struct buf header = { 0 };
	struct buf out = { 0 };

	while (in.left > 0) {
		AUTO(buf_free) struct buf statement = { 0 };
		AUTO_FREE char *key = NULL;

		take_statement(&in, &statement);
		if (statement.len == 0)
			continue;
		if (strchr("[\xef", statement.data[0])) { /* perhaps after a byte order mark */
			buf_truncate(&header, 0);
			buf_append(&header, statement.data, MIN(statement.len, TABLE_NAME_MAX));
		}
		key = xasprintf("%.*s.%.*s", (int)strcspn(buf_str(&header), "]"), buf_str(&header),
				(int)strcspn(statement.data, "="), statement.data);
		if (is_about_building(key) || header.len == TABLE_NAME_MAX)
			buf_printf(&out, "%s\n", statement.data);
	}
	return buf_take(&out);
}

char *manifests_compare_pyproject(struct cursor old, struct cursor new)
{
	AUTO_FREE char *before = build_statements(old);
	AUTO_FREE char *after = build_statements(new);

	return strcmp(before, after) != 0 ? xstrdup("the build backend or what it needs changed")
					  : NULL;
}
