#include "images/guest/home.h"

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/wire/home.h"

#define OLD_FILE_MAX (16 << 20)
#define IMAGES_SUFFIX ".image"

/* Not joined, since the image's may end early with `return`. The user's reads it first instead. */
static const char *const shell_files[] = {
	".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshenv", ".zshrc", NULL,
};

static const char *const joined_files[] = {
	".config/git/config",
	".config/git/ignore",
	".gitconfig",
	NULL,
};

static bool is_among(const char *name, const char *const *names)
{
	while (*names && !str_eq(*names, name))
		names++;
	return *names;
}

/* Appends what keeps the file that is at path in effect. */
static int keep_existing(const char *name, const char *path, struct buf *text, struct err *err)
{
	AUTO_FREE char *aside = xasprintf("%s" IMAGES_SUFFIX, path);

	if (!file_exists(path))
		return 0;
	if (is_among(name, shell_files)) {
		buf_printf(text, ". ~/%s" IMAGES_SUFFIX "\n", name);
		return rename(path, aside) < 0 ? err_sys(err, "cannot rename %s", path) : 0;
	}
	if (!is_among(name, joined_files))
		return 0;
	if (file_read(path, OLD_FILE_MAX, text, err) < 0)
		return -1;
	buf_puts(text, "\n");
	return 0;
}

/* Not dir_make(), whose syncs would each cost a journal commit. The write reports any failure. */
static void make_parents(const char *home, const char *name)
{
	for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
		AUTO_FREE char *folder = xasprintf("%s/%.*s", home, (int)(slash - name), name);

		mkdir(folder, 0755);
	}
}

static int install(const struct msg *entry, const char *home, struct err *err)
{
	struct cursor content = cursor_over(entry->body.data, entry->body.len);
	AUTO(buf_free) struct buf text = { 0 };
	AUTO_FREE char *path = NULL;
	const char *name;

	if (!cursor_string(&content, &name))
		return err_set(err, "a file has no name");
	path = xasprintf("%s/%s", home, name);
	if (keep_existing(name, path, &text, err) < 0)
		return -1;
	buf_append(&text, content.at, content.left);
	make_parents(home, name);
	/* The image's may be a symlink, or read-only. */
	unlink(path);
	return file_write(path, text.data, text.len, entry->type == HOME_PROGRAM ? 0755 : 0644,
			  err);
}

int home_install(const struct msg *request, const char *home, struct err *err)
{
	struct cursor entries = cursor_over(request->body.data, request->body.len);
	AUTO(msg_free) struct msg entry = { 0 };

	while (entries.left > 0) {
		if (msg_parse(&entries, &entry, err) <= 0)
			return err_set(err, "the request is cut short");
		if (install(&entry, home, err) < 0)
			return err_wrap(err, "cannot copy your home files");
	}
	return 0;
}
