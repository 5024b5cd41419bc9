#include "images/guest/save/save_repo.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "images/guest/layout.h"
#include "images/guest/save/branch_name.h"
#include "images/guest/save/repair.h"

#define IDENTITY "vmrun <vmrun@localhost>"
#define FILTER_KEYS "^filter\\."

static const char *const settings[] = {
	/* Our copies of an index stand alone, in the form that index_walk() reads. */
	"core.splitIndex=false",
	"core.untrackedCache=false",
	"index.sparse=false",
	/* Nothing may hide a change, or refuse a file. */
	"core.ignoreStat=false",
	"core.ignoreCase=false",
	"core.safecrlf=false",
	/* Except for names that would make the host refuse the whole save. */
	"core.protectHFS=true",
	"core.protectNTFS=true",
	/* Large files go straight into a pack, and are compressed only once. */
	"core.bigFileThreshold=16m",
	"core.compression=1",
	NULL,
};

/* Not dir_make(), whose syncs would each cost a journal commit. */
int vault_prepare(const struct vault *vault, struct err *err)
{
	static const char head[] = "ref: refs/heads/none\n";
	AUTO_FREE char *head_path = xasprintf("%s/HEAD", vault->dir);
	struct stat st;

	for (const char *const *name = ARGV("", "refs", "objects", "caches"); *name; name++) {
		AUTO_FREE char *path = xasprintf("%s/%s", vault->dir, *name);

		if (mkdir(path, 0700) < 0 && errno != EEXIST)
			return err_sys(err, "cannot create %s", path);
	}
	if (stat(head_path, &st) == 0 && st.st_size > 0)
		return 0;
	return file_write(head_path, head, strlen(head), 0600, err);
}

void vault_borrow(struct vault *vault, const char *git_dir)
{
	if (!repo_has(git_dir, "objects"))
		return;
	buf_puts(&vault->borrowed, "\"");
	for (const char *c = git_dir; *c; c++)
		buf_printf(&vault->borrowed, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
	buf_puts(&vault->borrowed, "/objects\":");
}

void vault_free(struct vault *vault)
{
	buf_free(&vault->borrowed);
	strv_free(&vault->shallow);
}

char *vault_cache_path(const struct vault *vault, const struct repo *repo)
{
	return xasprintf("%s/caches/%016" PRIx64, vault->dir, save_name_hash(repo->top));
}

void vault_distrust(const struct vault *vault)
{
	AUTO_FREE char *caches = xasprintf("%s/caches", vault->dir);
	struct err ignored;

	dir_remove(caches, &ignored);
	repair_objects(vault->dir);
}

static void describe_repo(const struct repo *repo, struct strv *env)
{
	strv_push_owned(env, xasprintf("GIT_DIR=%s", repo->git_dir));
	strv_push_owned(env, xasprintf("GIT_WORK_TREE=%s", repo->top));
	/* Unlike -c, these can carry any name. */
	strv_push_owned(env, xasprintf("GIT_CONFIG_COUNT=%zu", repo->settings.len / 2));
	for (size_t i = 0; i < repo->settings.len; i++)
		strv_push_owned(env, xasprintf("GIT_CONFIG_%s_%zu=%s", i % 2 ? "VALUE" : "KEY",
					       i / 2, repo->settings.items[i]));
}

static void compose(const struct vault *vault, const struct vault_call *call, struct git *out)
{
	struct strv *env = &out->env;

	git_for_user(vault->user, call->repo ? call->repo->top : vault->dir, out);
	git_configure(out, settings);
	strv_extend(env, ARGV("GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1",
			      "GIT_ALLOW_PROTOCOL=none"));
	strv_push_owned(env, xasprintf("GIT_OBJECT_DIRECTORY=%s/objects", vault->dir));
	strv_push_owned(
		env, xasprintf("GIT_ALTERNATE_OBJECT_DIRECTORIES=%s", buf_str(&vault->borrowed)));
	if (call->skips_broken_refs)
		strv_push(env, "GIT_REF_PARANOIA=0");
	if (call->index)
		strv_push_owned(env, xasprintf("GIT_INDEX_FILE=%s", call->index));
	if (call->repo) {
		describe_repo(call->repo, env);
	} else {
		strv_push_owned(env, xasprintf("GIT_DIR=%s", vault->dir));
		strv_extend(env, ARGV("GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null"));
	}
}

static int git_failure(const char *verb, int status, struct buf *errors, struct err *err)
{
	buf_chomp(errors);
	return err_set(err, "git %s ended with status %d: %s", verb, status, buf_str(errors));
}

int vault_git(const struct vault *vault, struct vault_call *call, const char *const *args,
	      struct err *err)
{
	AUTO(git_free) struct git git = { 0 };
	int status;

	compose(vault, call, &git);
	capture_free(&call->io);
	call->io = (struct capture){ 0 };
	if (call->input) {
		call->io.input = call->input->data;
		call->io.input_len = call->input->len;
	}
	status = git_try(&git, args, &call->io, err);
	if (status == 0 || (status == 1 && call->may_find_nothing))
		return 0;
	return status < 0 ? -1 : git_failure(args[0], status, &call->io.errors, err);
}

int vault_git_list(const struct vault *vault, struct vault_call *call, const char *const *args,
		   char separator, struct strv *out, struct err *err)
{
	if (vault_git(vault, call, args, err) < 0)
		return -1;
	strv_split(out, buf_str(&call->io.out), call->io.out.len, separator);
	return 0;
}

void vault_call_free(struct vault_call *call)
{
	capture_free(&call->io);
}

static bool may_define_hook(const char *dir, const char *name)
{
	AUTO(strv_free) struct strv lines = { 0 };

	repo_read_lines(dir, name, &lines);
	for (size_t i = 0; i < lines.len; i++)
		if (strcasestr(lines.items[i], "[hook") || strcasestr(lines.items[i], "[include"))
			return true;
	return false;
}

/* Hardly any settings do, and reading them costs far less than starting git. */
static bool may_have_hooks(const struct vault *vault, const struct repo *repo)
{
	const char *home = vault->user->home;

	return may_define_hook("/etc", "gitconfig") ||
	       may_define_hook("/usr/local/etc", "gitconfig") ||
	       may_define_hook(home, ".gitconfig") || may_define_hook(home, ".config/git/config") ||
	       may_define_hook(repo->common_dir, "config") ||
	       may_define_hook(repo->git_dir, "config.worktree");
}

int vault_disarm(const struct vault *vault, struct repo *repo, bool filters, struct err *err)
{
	/* Git 2.54 can switch off a hook that settings define only by its name. */
	const char *keys = filters ? GIT_HOOK_KEYS "|" FILTER_KEYS : GIT_HOOK_KEYS;
	AUTO(vault_call_free) struct vault_call call = { .repo = repo, .may_find_nothing = true };
	AUTO(strv_free) struct strv entries = { 0 };

	if (!filters && !may_have_hooks(vault, repo))
		return 0;
	if (vault_git_list(vault, &call, ARGV("config", "-z", "--get-regexp", keys), '\0', &entries,
			   err) < 0)
		return -1;
	for (size_t i = 0; i < entries.len; i++) {
		char *name = entries.items[i];

		if (str_eq(name, "filter.lfs.process\n" LFS_FILTER_PATH)) {
			strv_extend(&repo->settings, ARGV("filter.lfs.process", LFS_FILTER_PATH));
			continue;
		}
		name[strcspn(name, "\n")] = '\0';
		strv_extend(&repo->settings, ARGV(name, ""));
	}
	return 0;
}

int vault_pack(const struct vault *vault, const struct buf *revs, int fd, struct err *err)
{
	/* --shallow leaves out the files of every excluded commit, not only of the nearest ones. */
	const char *const *args =
		ARGV("pack-objects", "--revs", "--stdout", "--quiet", "--thin", "--shallow",
		     "--no-sparse", "--delta-base-offset", "--missing=allow-any");
	AUTO_FD int input = memfd_create("revs", MFD_CLOEXEC);
	AUTO(capture_free)
	struct capture io = { .streams = (const int[]){ input, fd }, .timeout_ms = NO_TIMEOUT };
	AUTO(git_free) struct git git = { 0 };
	int status;

	if (input < 0 || pwrite(input, revs->data, revs->len, 0) != (ssize_t)revs->len)
		return err_sys(err, "cannot list what to save");
	compose(vault, &(struct vault_call){ 0 }, &git);
	status = git_try(&git, args, &io, err);
	return status <= 0 ? status : git_failure(args[0], status, &io.errors, err);
}

int vault_read_commit(const struct vault *vault, const char *oid, struct commit *out,
		      struct err *err)
{
	AUTO(vault_call_free) struct vault_call call = { 0 };
	const char *text, *committer, *date, *gap;

	if (vault_git(vault, &call, ARGV("cat-file", "commit", oid), err) < 0)
		return -1;
	text = buf_str(&call.io.out);
	committer = strstr(text, "\ncommitter ");
	date = committer ? strchr(committer, '>') : NULL;
	gap = strstr(text, "\n\n");
	out->tree = oid_parse(str_after(text, "tree ") ?: "");
	out->time_s = date ? MAX(strtoll(date + 1, NULL, 10), 0) : 0;
	out->message = xstrdup(gap ? gap + 2 : "");
	return 0;
}

void commit_free(struct commit *commit)
{
	free(commit->message);
}

int vault_commit(const struct vault *vault, const char *tree, const char *parents, long long time_s,
		 const char *message, struct oid *out, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(vault_call_free) struct vault_call call = { .input = &text };

	buf_printf(&text, "tree %s\n%s", tree, parents);
	buf_printf(&text, "author " IDENTITY " %lld +0000\n", time_s);
	buf_printf(&text, "committer " IDENTITY " %lld +0000\n\n%s", time_s, message);
	/* Not commit-tree, which insists on having the parents. */
	if (vault_git(vault, &call, ARGV("hash-object", "-t", "commit", "-w", "--stdin"), err) < 0)
		return -1;
	*out = oid_parse(buf_str(&call.io.out));
	return 0;
}
