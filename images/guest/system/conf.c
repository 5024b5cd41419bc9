#include "images/guest/system/conf.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define BLANKS " \t\r"

/* The first wins. */
static const char *const parents[] = { "/etc", "/usr/local/lib", "/usr/lib", "/lib" };

char *conf_trim(char *text)
{
	size_t len = strlen(text);

	while (len > 0 && strchr(BLANKS, text[len - 1]))
		text[--len] = '\0';
	return text + strspn(text, BLANKS);
}

void conf_read_file(const char *path, struct strv *lines)
{
	AUTO(strv_free) struct strv all = { 0 };
	struct err ignored;
	struct stat st;

	/* A FIFO would hold up the boot for ever. */
	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) || st.st_size == 0 ||
	    file_read_lines(path, CONF_FILE_MAX, &all, &ignored) < 0)
		return;
	for (size_t i = 0; i < all.len; i++) {
		const char *line = conf_trim(all.items[i]);

		if (*line && *line != '#' && *line != ';')
			strv_push(lines, line);
	}
}

static bool has_namesake(const struct strv *paths, const char *file)
{
	for (size_t i = 0; i < paths->len; i++)
		if (str_eq(basename(paths->items[i]), file))
			return true;
	return false;
}

static int compare_file_names(const void *a, const void *b)
{
	return strcmp(basename(*(char *const *)a), basename(*(char *const *)b));
}

void conf_read_folders(const char *root, const char *name, struct strv *lines)
{
	AUTO(strv_free) struct strv paths = { 0 };
	struct err ignored;

	for (size_t i = 0; i < ARRAY_LEN(parents); i++) {
		AUTO_FREE char *dir = xasprintf("%s%s/%s", root, parents[i], name);
		AUTO(strv_free) struct strv files = { 0 };

		dir_list(dir, &files, &ignored);
		for (size_t j = 0; j < files.len; j++)
			if (str_ends_with(files.items[j], ".conf") &&
			    !has_namesake(&paths, files.items[j]))
				strv_push_owned(&paths, xasprintf("%s/%s", dir, files.items[j]));
	}
	if (paths.len > 0)
		qsort(paths.items, paths.len, sizeof(*paths.items), compare_file_names);
	for (size_t i = 0; i < paths.len; i++)
		conf_read_file(paths.items[i], lines);
}
