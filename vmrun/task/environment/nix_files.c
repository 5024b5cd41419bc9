#include "vmrun/task/environment/nix_files.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

/* Each match is "COMMIT:FILE", a NUL, its text and a line end. */
static void search(const struct git *git, const char *commit, const char *pattern,
		   const char *pathspec, struct capture *io)
{
	struct err ignored;

	git_try(git,
		ARGV("grep", "--null", "--text", "--only-matching", "--extended-regexp",
		     "--full-name", "--no-color", "--no-line-number", "--no-column",
		     "--no-recurse-submodules", pattern, commit, "--", pathspec),
		io, &ignored);
}

/* Returns the match's text, or NULL after the last. *at starts as 0. */
static const char *next_match(struct buf *matches, size_t *at, const char **file)
{
	char *start, *text, *end;

	if (*at >= matches->len)
		return NULL;
	start = matches->data + *at;
	text = start + strlen(start) + 1;
	end = text < matches->data + matches->len ? strchr(text, '\n') : NULL;
	if (!end)
		return NULL;
	*end = '\0';
	*at = end + 1 - matches->data;
	*file = strchrnul(start, ':') + 1;
	return text;
}

/* The path from the top of the repository, or NULL if it leaves that. The caller frees it. */
static char *resolve(const char *file, const char *relative)
{
	AUTO_FREE char *whole = xasprintf("%s/../%s", file, relative);
	AUTO(buf_free) struct buf path = { 0 };

	for (char *rest = whole; rest;) {
		const char *name = strsep(&rest, "/");

		if (str_eq(name, "..")) {
			if (path.len == 0)
				return NULL;
			buf_truncate(&path, strrchr(path.data, '/') - path.data);
		} else if (*name && !str_eq(name, ".")) {
			buf_printf(&path, "/%s", name);
		}
	}
	return path.len > 0 ? xstrdup(path.data + 1) : NULL;
}

static void list_named(const struct git *git, const char *commit, struct strv *paths)
{
	AUTO(capture_free) struct capture io = { 0 };
	const char *file, *text;
	size_t at = 0;

	search(git, commit, "\\.\\.?/[A-Za-z0-9._+/-]+", ":(top,glob)**/*.nix", &io);
	while (paths->len < NIX_NAMED_PATHS_MAX && (text = next_match(&io.out, &at, &file))) {
		AUTO_FREE char *path = resolve(file, text);

		if (path && !str_ends_with(path, ".nix") && !strchr(path, '\n') &&
		    !strv_contains(paths, path))
			strv_push(paths, path);
	}
}

void nix_files_list_inputs(const struct git *git, const char *commit, struct strv *inputs)
{
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv types = { 0 };
	AUTO(buf_free) struct buf names = { 0 };
	struct err ignored;

	list_named(git, commit, &paths);
	for (size_t i = 0; i < paths.len; i++)
		buf_printf(&names, "%s:%s\n", commit, paths.items[i]);
	if (paths.len > 0)
		git_run_lines(git, ARGV("cat-file", "--batch-check=%(objecttype)"), &names, &types,
			      &ignored);
	for (size_t i = 0; i < MIN(paths.len, types.len); i++)
		if (str_eq(types.items[i], "blob"))
			strv_push(inputs, paths.items[i]);
}

void nix_files_list_locked(const struct git *git, const char *commit, struct buf *hashes)
{
	AUTO(capture_free) struct capture io = { 0 };
	const char *file, *text;
	size_t at = 0;

	search(git, commit, "sha256-[A-Za-z0-9+/]+=", ":(top,glob)**/flake.lock", &io);
	while ((text = next_match(&io.out, &at, &file)))
		buf_printf(hashes, "%s\n", text);
}
