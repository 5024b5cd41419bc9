#include "images/guest/clone/layer.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "images/guest/clone/git.h"
#include "images/guest/clone/gitdir.h"
#include "images/guest/clone/index.h"
#include "images/guest/clone/setup_files.h"
#include "images/guest/clone/update.h"

/* In .git. The note has a message's fields: commit, lfs_missing and, at the top, module... */
#define NOTE "vmrun-layer"
#define SETUP_CONFIG "vmrun-setup-config"
#define SETUP_EXCLUDE "vmrun-setup-exclude"
#define INDEX_BEFORE "vmrun-index-before"
#define CONFIG_BEFORE "vmrun-config-before"

#define GITLINK_MODE 0160000
#define CLOCK_POLL_MS 10

/* The top repository of the clone, or a submodule. */
struct part {
	const struct msg *request;
	const struct user *user;
	const char *repo;
	const char *commit;
	bool is_top;
};

static bool has(const char *repo, const char *name)
{
	AUTO_FREE char *path = gitdir_path(repo, name);

	return file_exists(path);
}

/* Appends the file from to the file to, both in .git. A missing file counts as empty. */
static int append(const char *repo, const char *from, const char *to, struct err *err)
{
	AUTO_FREE char *source = gitdir_path(repo, from);
	AUTO_FREE char *target = gitdir_path(repo, to);
	AUTO(buf_free) struct buf text = { 0 };
	AUTO_FD int fd = -1;

	if (file_read(source, MSG_BODY_MAX, &text, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	/* More lines may be appended later. */
	if (text.len > 0 && !str_ends_with(text.data, "\n"))
		buf_puts(&text, "\n");
	fd = open(target, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0 || fd_write_all(fd, text.data, text.len) < 0)
		return err_sys(err, "cannot write %s", target);
	return 0;
}

static int for_each_part(const struct msg *request, const struct user *user, const char *top,
			 int (*visit)(const struct part *part, struct err *err), struct err *err)
{
	struct part part = { request, user, top, msg_get(request, "base"), true };
	AUTO(strv_free) struct strv modules = { 0 };
	AUTO(strv_free) struct strv heads = { 0 };

	if (!part.commit)
		return err_set(err, "the request names no base");
	if (visit(&part, err) < 0)
		return -1;
	msg_get_list(request, "module", &modules);
	msg_get_list(request, "module_head", &heads);
	for (size_t i = 0; i < MIN(modules.len, heads.len); i++) {
		AUTO_FREE char *repo = xasprintf("%s/%s", top, modules.items[i]);

		part = (struct part){ request, user, repo, heads.items[i], false };
		/* It may be outside the sparse checkout. */
		if (file_exists(repo) && visit(&part, err) < 0)
			return err_wrap(err, "in the submodule %s", modules.items[i]);
	}
	return 0;
}

/* Waits until files get a later second than this. The clock that dates them is a coarse one. */
static void await_second_after(time_t second)
{
	struct timespec now;

	while (clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && now.tv_sec == second)
		poll(NULL, 0, CLOCK_POLL_MS);
}

/*
 * Git does not trust the stat data of a file that is from the same second as the index, and every
 * task would read such files again. Nothing has changed them yet, so the index can be dated later.
 */
static int settle_index(const char *repo, struct err *err)
{
	AUTO_FREE char *path = gitdir_path(repo, "index");
	struct stat st;

	if (stat(path, &st) < 0)
		return err_sys(err, "cannot find %s", path);
	await_second_after(st.st_mtime);
	if (utimensat(AT_FDCWD, path, NULL, 0) < 0)
		return err_sys(err, "cannot set the date of %s", path);
	return 0;
}

static int remember(const struct part *part, struct err *err)
{
	AUTO_FREE char *index = gitdir_path(part->repo, "index");
	AUTO_FREE char *before = gitdir_path(part->repo, INDEX_BEFORE);

	if (settle_index(part->repo, err) < 0)
		return -1;
	/* Git replaces an index, and never writes into it. */
	if (link(index, before) < 0)
		return err_sys(err, "cannot create %s", before);
	return append(part->repo, "config", CONFIG_BEFORE, err);
}

int layer_before_setup(const struct msg *request, const struct user *user, const char *top,
		       struct err *err)
{
	return for_each_part(request, user, top, remember, err);
}

/* Copies the settings that setup added, such as core.hooksPath, to a file of their own. */
static int keep_settings(const struct part *part, struct err *err)
{
	const char *old_file = "--file=.git/" CONFIG_BEFORE;
	const char *added_file = "--file=.git/" SETUP_CONFIG;
	AUTO(strv_free) struct strv before = { 0 };
	AUTO(strv_free) struct strv after = { 0 };

	if (git_list_as(part->user, part->repo, ARGV("config", "-z", "--list", old_file), &before,
			err) < 0 ||
	    git_list_as(part->user, part->repo,
			ARGV("config", "-z", "--list", "--file=.git/config"), &after, err) < 0)
		return -1;
	for (size_t i = 0; i < after.len; i++) {
		const char *entry = after.items[i];
		const char *end = strchrnul(entry, '\n');
		AUTO_FREE char *key = xstrndup(entry, end - entry);

		if (!strv_contains(&before, entry) &&
		    git_run_as(
			    part->user, part->repo,
			    ARGV("config", added_file, "--add", "--", key, *end ? end + 1 : "true"),
			    NULL, err) < 0)
			return -1;
	}
	return 0;
}

struct module_search {
	const char *repo;
	struct strv *paths;
};

/* A submodule that `git submodule update` filled has a file for its .git. Ours have a folder. */
static int note_fetched_module(const struct index_entry *entry, void *context, struct err *err)
{
	const struct module_search *search = context;
	AUTO_FREE char *dot_git = NULL;
	struct stat st;

	(void)err;
	if (entry->mode != GITLINK_MODE)
		return 0;
	dot_git = xasprintf("%s/%s/.git", search->repo, entry->path);
	if (lstat(dot_git, &st) == 0 && S_ISREG(st.st_mode))
		strv_push_owned(search->paths, xasprintf("%s/", entry->path));
	return 0;
}

/* Puts the index back, since setup may have staged or committed, and lists what differs from it. */
static int keep_setup_files(const struct part *part, struct err *err)
{
	AUTO_FREE char *index = gitdir_path(part->repo, "index");
	AUTO_FREE char *before = gitdir_path(part->repo, INDEX_BEFORE);
	AUTO(strv_free) struct strv paths = { 0 };

	if (rename(before, index) < 0)
		return err_sys(err, "cannot put %s back", index);
	/* The refresh is for files that setup has only touched. */
	if (git_run_as(part->user, part->repo,
		       ARGV(INDEX_FORM_OPTIONS, "update-index", "-q", "--ignore-submodules",
			    "--refresh"),
		       NULL, err) < 0 ||
	    git_list_as(part->user, part->repo,
			ARGV("ls-files", "-z", "--modified", "--others",
			     "--exclude-per-directory=.gitignore"),
			&paths, err) < 0 ||
	    index_walk(index, note_fetched_module, &(struct module_search){ part->repo, &paths },
		       err) < 0)
		return -1;
	return setup_files_write(part->repo, &paths, err);
}

static int keep_setup(const struct part *part, struct err *err)
{
	if (!has(part->repo, INDEX_BEFORE))
		return err_set(err, "setup has removed %s/.git", part->repo);
	if (part->is_top)
		await_second_after(time(NULL));
	if (keep_settings(part, err) < 0 || keep_setup_files(part, err) < 0)
		return -1;
	return append(part->repo, "info/exclude", SETUP_EXCLUDE, err);
}

static int strip_git_dir(const char *repo, struct err *err)
{
	AUTO_FREE char *git_dir = gitdir_path(repo, "");
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(strv_free) struct strv kept = { 0 };

	strv_extend(&kept, ARGV("index", "hooks", "modules", SETUP_FILES_NAME, SETUP_CONFIG,
				SETUP_EXCLUDE));
	if (dir_list(git_dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = gitdir_path(repo, names.items[i]);

		if (!strv_contains(&kept, names.items[i]) && dir_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

static int keep(const struct part *part, struct err *err)
{
	AUTO_FREE char *path = gitdir_path(part->repo, NOTE);
	AUTO(strv_free) struct strv modules = { 0 };
	AUTO(msg_free) struct msg note = { 0 };

	if ((msg_get_u64(part->request, "after_setup", 0) ? keep_setup(part, err)
							  : settle_index(part->repo, err)) < 0 ||
	    strip_git_dir(part->repo, err) < 0)
		return -1;
	if (part->is_top)
		msg_get_list(part->request, "module", &modules);
	msg_add(&note, "commit", part->commit);
	msg_add(&note, "lfs_missing", msg_get(part->request, "lfs_missing") ?: "");
	msg_add_list(&note, "module", strv_array(&modules));
	return file_write(path, note.body.data, note.body.len, 0644, err);
}

int layer_keep(const struct msg *request, const struct user *user, const char *top, struct err *err)
{
	return for_each_part(request, user, top, keep, err);
}

bool layer_has(const char *repo)
{
	return has(repo, NOTE);
}

static int read_note(const char *repo, struct msg *note, struct err *err)
{
	AUTO_FREE char *path = gitdir_path(repo, NOTE);

	if (file_read(path, MSG_BODY_MAX, &note->body, err) < 0)
		return -1;
	if (!msg_get(note, "commit") || !msg_get(note, "lfs_missing"))
		return err_set(err, "%s is damaged", path);
	return 0;
}

int layer_drop_modules(const struct msg *request, const char *top, struct err *err)
{
	AUTO(strv_free) struct strv wanted = { 0 };
	AUTO(strv_free) struct strv present = { 0 };
	AUTO(msg_free) struct msg note = { 0 };

	if (!layer_has(top))
		return 0;
	if (read_note(top, &note, err) < 0)
		return -1;
	msg_get_list(request, "module", &wanted);
	msg_get_list(&note, "module", &present);
	for (size_t i = 0; i < present.len; i++) {
		AUTO_FREE char *repo = xasprintf("%s/%s", top, present.items[i]);

		if (!strv_contains(&wanted, present.items[i]) && dir_empty(repo, err) < 0)
			return -1;
	}
	return 0;
}

int layer_check_out(const struct msg *request, const struct user *user, const char *repo,
		    const char *commit, struct err *err)
{
	AUTO_FREE char *path = gitdir_path(repo, NOTE);
	AUTO(msg_free) struct msg note = { 0 };
	struct update update = { 0 };

	if (read_note(repo, &note, err) < 0)
		return -1;
	update.commit = str_eq(commit, msg_get(&note, "commit")) ? NULL : commit;
	update.lfs_differs =
		!str_eq(msg_get(&note, "lfs_missing"), msg_get(request, "lfs_missing") ?: "");
	if (update_checkout(user, repo, &update, err) < 0 ||
	    append(repo, SETUP_CONFIG, "config", err) < 0 ||
	    append(repo, SETUP_EXCLUDE, "info/exclude", err) < 0)
		return -1;
	return dir_remove(path, err);
}
