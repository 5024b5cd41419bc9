#include "vmrun/task/environment/envrc.h"

#include <limits.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

static bool reads_files(const char *word)
{
	return str_eq(word, ".") || str_after(word, "source") || str_after(word, "watch_") ||
	       str_after(word, "dotenv") || str_eq(word, "nix_direnv_watch_file");
}

/* Returns the path from the top of the repository, or NULL if word cannot be one. */
static const char *as_path(const char *word)
{
	const char *path = str_after(word, "./") ?: str_after(word, "$PWD/") ?: word;

	if (!*path || *path == '/' || str_eq(path, ".") || strstr(path, "..") ||
	    strpbrk(path, "$:") || strlen(path) >= PATH_MAX)
		return NULL;
	return path;
}

static void add_from_command(char *command, size_t max_len, struct strv *inputs)
{
	bool is_argument = false;

	while (command && inputs->len < max_len) {
		const char *word = strsep(&command, " \t\"'");

		if (is_argument && as_path(word))
			strv_push(inputs, as_path(word));
		is_argument |= reads_files(word);
	}
}

void envrc_list_inputs(const struct strv *lines, struct strv *inputs)
{
	size_t max_len = inputs->len + ENVRC_INPUTS_MAX;

	for (size_t i = 0; i < lines->len; i++) {
		AUTO_FREE char *line = xstrndup(lines->items[i], strcspn(lines->items[i], "#"));

		for (char *rest = line; rest;)
			add_from_command(strsep(&rest, ";&|()"), max_len, inputs);
	}
}
