#include "vmrun/state/project/project.h"

#include <ctype.h>
#include <libgen.h>
#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/record/record.h"

#define PROJECT_LOCK_TIMEOUT_MS (2 * 60 * 1000)
#define SLUG_MAX 32
#define ALTERNATES_MAX (16 << 20)

/* Relative to clone.git/objects, so that the state folder can move and its name can be anything. */
#define BASE_ALTERNATE "../../base.git/objects\n"
#define TASK_ALTERNATE "../../objects/%s"

#define CONFIG                                                                                     \
	"[core]\n"                                                                                 \
	"\trepositoryFormatVersion = 0\n"                                                          \
	"\tbare = true\n"                                                                          \
	"\tlogAllRefUpdates = false\n"                                                             \
	"\thooksPath = /dev/null\n"                                                                \
	"[gc]\n"                                                                                   \
	"\tauto = 0\n"                                                                             \
	"\tpruneExpire = never\n"                                                                  \
	"[maintenance]\n"                                                                          \
	"\tauto = false\n"                                                                         \
	"[repack]\n"                                                                               \
	"\twriteBitmaps = false\n"

/* A promisor with no URL excuses missing objects, and can fetch none. */
#define CONFIG_PARTIAL CONFIG "[remote \"absent\"]\n\tpromisor = true\n"

void project_at(const char *state_dir, const char *id, struct project *out)
{
	out->id = xstrdup(id);
	out->dir = xasprintf("%s/projects/%s", state_dir, id);
	out->base_store = xasprintf("%s/base.git", out->dir);
	out->bare_clone = xasprintf("%s/clone.git", out->dir);
}

/*
 * The readable part of a project's id. It comes from the common dir, so that all worktrees agree.
 */
static char *make_slug(const char *common_dir)
{
	AUTO_FREE char *path = xstrdup(common_dir);
	const char *name = basename(str_ends_with(path, "/.git") ? dirname(path) : path);
	char slug[SLUG_MAX];
	size_t len = 0;

	for (; *name && len < SLUG_MAX; name++) {
		if (isascii(*name) && isalnum((unsigned char)*name))
			slug[len++] = *name | ('a' - 'A');
		else if (len > 0 && slug[len - 1] != '-')
			slug[len++] = '-';
	}
	if (len > 0 && slug[len - 1] == '-')
		len--;
	return len > 0 ? xstrndup(slug, len) : xstrdup("repo");
}

static char *make_id(const struct checkout *checkout)
{
	AUTO_FREE char *slug = make_slug(checkout->common_dir);
	char digest[PROJECT_DIGEST_LEN + 1];

	digest_hex(checkout->common_dir, strlen(checkout->common_dir), digest, PROJECT_DIGEST_LEN);
	return xasprintf("%s-%s", slug, digest);
}

void project_for_checkout(const char *state_dir, const struct checkout *checkout,
			  struct project *out)
{
	AUTO_FREE char *id = make_id(checkout);

	project_at(state_dir, id, out);
}

bool project_is_named_after(const struct project *project, const struct checkout *checkout)
{
	AUTO_FREE char *id = make_id(checkout);

	return str_eq(project->id, id);
}

static int put_file(const char *dir, const char *name, const char *text, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	return file_replace(path, text, strlen(text), err);
}

static int ensure_file(const char *dir, const char *name, const char *text, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	return file_exists(path) ? file_sync_parent(path, err) : put_file(dir, name, text, err);
}

static int ensure_dir(const char *dir, const char *name, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	return dir_make(path, 0700, err);
}

/* By hand, since `git init` copies templates, syncs nothing and leaves a lock when it is killed. */
static int ensure_repository(const char *git_dir, const char *config, struct err *err)
{
	if (ensure_dir(git_dir, "objects/info", err) < 0 ||
	    ensure_dir(git_dir, "objects/pack", err) < 0 ||
	    ensure_dir(git_dir, "refs/heads", err) < 0 ||
	    ensure_file(git_dir, "config", config, err) < 0)
		return -1;
	return ensure_file(git_dir, "HEAD", "ref: refs/heads/base\n", err);
}

static int ensure_record(const struct project *project, const struct checkout *checkout,
			 struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" PROJECT_RECORD, project->dir);
	AUTO(json_decref_ptr) json_t *record = record_read(path, PROJECT_FORMAT, err);

	if (record)
		return 0;
	if (err->code != ENOENT)
		return -1;
	record = json_pack("{soso}", "repo", record_string(checkout->top), "common_dir",
			   record_string(checkout->common_dir));
	return record_write(path, PROJECT_FORMAT, record, err);
}

int project_create(const struct project *project, const struct checkout *checkout, struct err *err)
{
	AUTO_FD int lock = -1;
	const char *config;

	if (dir_make(project->dir, 0700, err) < 0)
		return -1;
	lock = project_lock(project, err);
	if (lock < 0)
		return -1;
	config = project_is_partial(project) ? CONFIG_PARTIAL : CONFIG;
	if (ensure_record(project, checkout, err) < 0 ||
	    ensure_dir(project->dir, "objects", err) < 0 ||
	    ensure_repository(project->base_store, config, err) < 0 ||
	    ensure_repository(project->bare_clone, config, err) < 0)
		return -1;
	return ensure_file(project->bare_clone, "objects/info/alternates", BASE_ALTERNATE, err);
}

int project_lock(const struct project *project, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/lock", project->dir);

	return file_lock(path, LOCK_EX, PROJECT_LOCK_TIMEOUT_MS, err);
}

char *project_task_objects(const struct project *project, const char *task)
{
	return xasprintf("%s/objects/%s", project->dir, task);
}

bool project_is_partial(const struct project *project)
{
	AUTO_FREE char *marker = xasprintf("%s/partial", project->base_store);

	return file_exists(marker);
}

int project_make_partial(const struct project *project, struct err *err)
{
	if (put_file(project->base_store, "config", CONFIG_PARTIAL, err) < 0 ||
	    put_file(project->bare_clone, "config", CONFIG_PARTIAL, err) < 0)
		return -1;
	return put_file(project->base_store, "partial", "", err);
}

int project_set_alternate(const struct project *project, const char *task, bool listed,
			  struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/objects/info/alternates", project->bare_clone);
	AUTO_FREE char *entry = xasprintf(TASK_ALTERNATE, task);
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	if (file_read_lines(path, ALTERNATES_MAX, &lines, err) < 0)
		return -1;
	if (strv_contains(&lines, entry) == listed)
		return file_sync_parent(path, err);
	for (size_t i = 0; i < lines.len; i++)
		if (!str_eq(lines.items[i], entry))
			buf_printf(&text, "%s\n", lines.items[i]);
	if (listed)
		buf_printf(&text, "%s\n", entry);
	return file_replace(path, text.data, text.len, err);
}

void project_free(struct project *project)
{
	free(project->id);
	free(project->dir);
	free(project->base_store);
	free(project->bare_clone);
	*project = (struct project){ 0 };
}
