#include "images/modules/modules.h"

#include <fnmatch.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"

/* To the kernel, these two are alike in a module's name. */
static bool is_joiner(char c)
{
	return c == '-' || c == '_';
}

/* True if line starts with the path of the named module. */
static bool is_about(const char *line, const char *name)
{
	const char *slash = memrchr(line, '/', strcspn(line, ":"));
	const char *file = slash ? slash + 1 : line;

	for (; *name; name++, file++)
		if (*file != *name && !(is_joiner(*file) && is_joiner(*name)))
			return false;
	return str_after(file, ".ko");
}

static const char *find_line(const struct strv *lines, const char *name)
{
	for (size_t i = 0; i < lines->len; i++)
		if (is_about(lines->items[i], name))
			return lines->items[i];
	return NULL;
}

/* A line is "MODULE: NEEDED...". It lists indirect needs too, and is loaded from its end. */
static void add_line(const char *line, struct strv *paths)
{
	AUTO(strv_free) struct strv files = { 0 };

	strv_split(&files, line, strlen(line), ' ');
	for (size_t i = files.len; i-- > 0;) {
		char *file = files.items[i];

		file[strcspn(file, ":")] = '\0';
		if (!strv_contains(paths, file))
			strv_push(paths, file);
	}
}

int modules_order(const char *dep, const char *builtin, const char *const *wanted,
		  struct strv *paths, struct err *err)
{
	AUTO(strv_free) struct strv loadable = { 0 };
	AUTO(strv_free) struct strv built_in = { 0 };

	strv_split(&loadable, dep, strlen(dep), '\n');
	strv_split(&built_in, builtin, strlen(builtin), '\n');
	for (; *wanted; wanted++) {
		const char *line = find_line(&loadable, *wanted);

		if (line)
			add_line(line, paths);
		else if (!find_line(&built_in, *wanted))
			return err_set(err, "the kernel has no module %s", *wanted);
	}
	if (paths->len > MODULES_MAX)
		return err_set(err, "booting would take more than %d modules", MODULES_MAX);
	return 0;
}

/* A line is "alias PATTERN MODULE". */
void modules_find_aliases(const char *aliases, const char *alias, struct strv *names)
{
	AUTO(strv_free) struct strv lines = { 0 };

	strv_split(&lines, aliases, strlen(aliases), '\n');
	for (size_t i = 0; i < lines.len; i++) {
		const char *pattern = str_after(lines.items[i], "alias ");
		char *space = pattern ? strchr(pattern, ' ') : NULL;

		if (!space)
			continue;
		*space = '\0';
		if (fnmatch(pattern, alias, 0) == 0)
			strv_push(names, space + 1);
	}
}
