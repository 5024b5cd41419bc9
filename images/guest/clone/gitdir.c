#include "images/guest/clone/gitdir.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "images/guest/clone/layer.h"
#include "images/guest/layout.h"

#define PARTIAL_MARK "vmrun-partial"
#define GIVEN_SHALLOW "vmrun-shallow" /* the lines of "shallow" that are not the agent's own */
#define SHALLOW_FILE_MAX (16 << 20)

static const char *const folders[] = {
	"",     "hooks",      "info",      "objects",      "objects/info",        "objects/pack",
	"refs", "refs/heads", "refs/tags", "refs/remotes", "refs/remotes/origin",
};

/*
 * Automatic gc is off, since it would read all of the borrowed history. Syncing is on: by
 * default a killed VM leaves empty objects, after which git refuses to work.
 */
static const char shared_config[] = "[core]\n"
				    "\trepositoryformatversion = 0\n"
				    "\tfilemode = true\n"
				    "\tbare = false\n"
				    "\tlogallrefupdates = true\n"
				    "\tfsync = all\n"
				    "\tfsyncMethod = batch\n"
				    "[fetch]\n"
				    "\trecurseSubmodules = false\n"
				    "[filter \"lfs\"]\n"
				    "\tprocess = " LFS_FILTER_PATH "\n"
				    "\trequired = true\n"
				    "[gc]\n"
				    "\tauto = 0\n"
				    "\twriteCommitGraph = false\n"
				    "[maintenance]\n"
				    "\tauto = false\n"
				    "[user]\n"
				    "\tname = vmrun agent\n";

/* Git accepts a missing object only if some remote has promised it. This remote has no URL. */
static const char partial_config[] = "[remote \"vmrun-partial\"]\n"
				     "\tpromisor = true\n"
				     "\tskipFetchAll = true\n";

char *gitdir_path(const char *repo, const char *name)
{
	return xasprintf("%s/.git/%s", repo, name);
}

int gitdir_write_line(const char *repo, const char *name, const char *text, struct err *err)
{
	AUTO_FREE char *path = gitdir_path(repo, name);
	AUTO_FREE char *content = xasprintf("%s\n", text);

	return file_write(path, content, strlen(content), 0644, err);
}

static int append_config(const char *repo, const char *text, struct err *err)
{
	AUTO_FREE char *path = gitdir_path(repo, "config");
	AUTO_FD int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0)
		return err_sys(err, "cannot write %s", path);
	return 0;
}

static void put_quoted(struct buf *text, const char *value)
{
	buf_puts(text, " \"");
	for (; *value; value++) {
		if (strchr("\"\\\n", *value))
			buf_puts(text, "\\");
		buf_append(text, *value == '\n' ? "n" : value, 1);
	}
	buf_puts(text, "\"");
}

char *gitdir_format_setting(const char *section, const char *subsection, const char *key,
			    const char *value)
{
	struct buf text = { 0 };

	buf_printf(&text, "[%s", section);
	if (subsection)
		put_quoted(&text, subsection);
	buf_printf(&text, "]\n\t%s =", key);
	put_quoted(&text, value);
	buf_puts(&text, "\n");
	return buf_take(&text);
}

int gitdir_add_setting_of(const char *repo, const char *section, const char *subsection,
			  const char *key, const char *value, struct err *err)
{
	AUTO_FREE char *text = gitdir_format_setting(section, subsection, key, value);

	return append_config(repo, text, err);
}

int gitdir_add_setting(const char *repo, const char *section, const char *key, const char *value,
		       struct err *err)
{
	return gitdir_add_setting_of(repo, section, NULL, key, value, err);
}

static int read_lines(const char *path, struct strv *lines, struct err *err)
{
	return file_exists(path) ? file_read_lines(path, SHALLOW_FILE_MAX, lines, err) : 0;
}

/* By rename, since a git may be reading it. Even an empty file would make a repository shallow. */
static int write_lines(const char *path, const struct strv *lines, struct err *err)
{
	AUTO_FREE char *staged = xasprintf("%s.vmrun", path);
	AUTO(buf_free) struct buf text = { 0 };

	if (lines->len == 0)
		return dir_remove(path, err);
	for (size_t i = 0; i < lines->len; i++)
		buf_printf(&text, "%s\n", lines->items[i]);
	if (file_write(staged, text.data, text.len, 0644, err) < 0)
		return -1;
	return rename(staged, path) < 0 ? err_sys(err, "cannot replace %s", path) : 0;
}

static int set_shallow(const char *repo, const struct msg *request, struct err *err)
{
	AUTO_FREE char *path = gitdir_path(repo, "shallow");
	AUTO_FREE char *given_path = gitdir_path(repo, GIVEN_SHALLOW);
	AUTO(strv_free) struct strv before = { 0 };
	AUTO(strv_free) struct strv given_before = { 0 };
	AUTO(strv_free) struct strv given = { 0 };
	AUTO(strv_free) struct strv all = { 0 };

	if (read_lines(path, &before, err) < 0 || read_lines(given_path, &given_before, err) < 0)
		return -1;
	msg_get_list(request, "shallow", &given);
	strv_extend(&all, strv_array(&given));
	for (size_t i = 0; i < before.len; i++)
		if (!strv_contains(&given_before, before.items[i]) &&
		    !strv_contains(&given, before.items[i]))
			strv_push(&all, before.items[i]);
	return write_lines(path, &all, err) < 0 ? -1 : write_lines(given_path, &given, err);
}

int gitdir_set_shallow_and_partial(const char *repo, const struct msg *request, struct err *err)
{
	if (msg_get_u64(request, "partial", 0) && !gitdir_is_partial(repo) &&
	    (append_config(repo, partial_config, err) < 0 ||
	     gitdir_write_line(repo, PARTIAL_MARK, "", err) < 0))
		return -1;
	return set_shallow(repo, request, err);
}

bool gitdir_is_partial(const char *repo)
{
	AUTO_FREE char *mark = gitdir_path(repo, PARTIAL_MARK);

	return file_exists(mark);
}

/* Not dir_make(), whose syncs would each cost a journal commit. */
static int make_folders(const char *repo, struct err *err)
{
	bool may_exist = layer_has(repo);

	if (mkdir(repo, 0755) < 0 && errno != EEXIST)
		return err_sys(err, "cannot create %s", repo);
	for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
		AUTO_FREE char *path = gitdir_path(repo, folders[i]);

		if (mkdir(path, 0755) < 0 && !(errno == EEXIST && may_exist))
			return err_sys(err, "cannot create %s", path);
	}
	return 0;
}

int gitdir_create(const char *repo, const struct msg *request, const char *base_objects,
		  const char *config, struct err *err)
{
	AUTO_FREE char *text = xasprintf("%s%s", shared_config, config);

	if (make_folders(repo, err) < 0 || append_config(repo, text, err) < 0 ||
	    gitdir_add_setting(repo, "user", "email", msg_get(request, "email") ?: "", err) < 0 ||
	    gitdir_set_shallow_and_partial(repo, request, err) < 0)
		return -1;
	return gitdir_write_line(repo, "objects/info/alternates", base_objects, err);
}
