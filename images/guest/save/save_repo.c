#include "images/guest/save/save_repo.h"

#include <inttypes.h>
#include <string.h>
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
int save_repo_prepare(const struct save_repo *save_repo, struct err *err)
{
	static const char head[] = "ref: refs/heads/none\n";
	AUTO_FREE char *head_path = xasprintf("%s/HEAD", save_repo->dir);
	struct stat st;

	for (const char *const *name = ARGV("", "refs", "objects", "caches"); *name; name++) {
		AUTO_FREE char *path = xasprintf("%s/%s", save_repo->dir, *name);

		if (mkdir(path, 0700) < 0 && errno != EEXIST)
			return err_sys(err, "cannot create %s", path);
	}
	if (stat(head_path, &st) == 0 && st.st_size > 0)
		return 0;
	return file_write(head_path, head, strlen(head), 0600, err);
}

void save_repo_borrow(struct save_repo *save_repo, const char *git_dir)
{
	if (!repo_has(git_dir, "objects"))
		return;
	buf_puts(&save_repo->borrowed, "\"");
	for (const char *c = git_dir; *c; c++)
		buf_printf(&save_repo->borrowed, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
	buf_puts(&save_repo->borrowed, "/objects\":");
}

void save_repo_free(struct save_repo *save_repo)
{
	buf_free(&save_repo->borrowed);
	strv_free(&save_repo->shallow);
}

char *save_repo_cache_path(const struct save_repo *save_repo, const struct repo *repo)
{
	return xasprintf("%s/caches/%016" PRIx64, save_repo->dir, branch_name_hash(repo->top));
}

void save_repo_repair(const struct save_repo *save_repo)
{
	/* With nothing borrowed, git reads only our objects, and misses these two files' blobs. */
	const struct save_repo alone = { .user = save_repo->user, .dir = save_repo->dir };
	const char *const *fsck = ARGV("-c", "fsck.gitmodulesMissing=ignore", "-c",
				       "fsck.gitattributesMissing=ignore", "fsck", "--no-dangling");
	AUTO_FREE char *caches = xasprintf("%s/caches", save_repo->dir);
	struct err ignored;

	dir_remove(caches, &ignored);
	repair_objects(save_repo->dir);
	if (save_git_run(&(struct save_git){ .save_repo = &alone }, fsck, NULL, &ignored) < 0)
		dir_remove(save_repo->dir, &ignored);
}

static void add_repo_variables(const struct repo *repo, struct strv *env)
{
	strv_push_owned(env, xasprintf("GIT_DIR=%s", repo->git_dir));
	strv_push_owned(env, xasprintf("GIT_WORK_TREE=%s", repo->top));
	/* Unlike -c, these can carry any name. */
	strv_push_owned(env, xasprintf("GIT_CONFIG_COUNT=%zu", repo->overrides.len / 2));
	for (size_t i = 0; i < repo->overrides.len; i++)
		strv_push_owned(env, xasprintf("GIT_CONFIG_%s_%zu=%s", i % 2 ? "VALUE" : "KEY",
					       i / 2, repo->overrides.items[i]));
}

static void build_command(const struct save_git *git, struct git *out)
{
	const struct save_repo *save_repo = git->save_repo;
	struct strv *env = &out->env;

	git_for_user(save_repo->user, git->repo ? git->repo->top : save_repo->dir, out);
	git_configure(out, settings);
	strv_extend(env, ARGV("GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1",
			      "GIT_ALLOW_PROTOCOL=none"));
	strv_push_owned(env, xasprintf("GIT_OBJECT_DIRECTORY=%s/objects", save_repo->dir));
	strv_push_owned(env, xasprintf("GIT_ALTERNATE_OBJECT_DIRECTORIES=%s",
				       buf_str(&save_repo->borrowed)));
	if (git->skips_broken_refs)
		strv_push(env, "GIT_REF_PARANOIA=0");
	if (git->index)
		strv_push_owned(env, xasprintf("GIT_INDEX_FILE=%s", git->index));
	if (git->repo) {
		add_repo_variables(git->repo, env);
	} else {
		strv_push_owned(env, xasprintf("GIT_DIR=%s", save_repo->dir));
		strv_extend(env, ARGV("GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null"));
	}
}

int save_git_run(const struct save_git *git, const char *const *args, struct buf *out,
		 struct err *err)
{
	AUTO(capture_free) struct capture io = { .streams = git->streams };
	AUTO(git_free) struct git command = { 0 };
	int status;

	if (git->streams)
		io.timeout_ms = NO_TIMEOUT;
	if (git->input) {
		io.input = git->input->data;
		io.input_len = git->input->len;
	}
	build_command(git, &command);
	status = git_try(&command, args, &io, err);
	if (status < 0)
		return -1;
	buf_chomp(&io.errors);
	if (status > (git->may_find_nothing ? 1 : 0))
		return err_set(err, "git %s ended with status %d: %s", args[0], status,
			       buf_str(&io.errors));
	if (git->warned)
		*git->warned = io.errors.len > 0;
	if (out)
		buf_append(out, buf_str(&io.out), io.out.len);
	return 0;
}

int save_git_list(const struct save_git *git, const char *const *args, char separator,
		  struct strv *out, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	int result = save_git_run(git, args, &text, err);

	strv_split(out, buf_str(&text), text.len, separator);
	return result;
}

int save_git_oid(const struct save_git *git, const char *const *args, struct oid *out,
		 struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	int result = save_git_run(git, args, &text, err);

	*out = oid_parse(buf_str(&text));
	return result;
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

/* Settings seldom define a hook, and reading them costs far less than starting git to ask. */
static bool may_have_hooks(const struct save_repo *save_repo, const struct repo *repo)
{
	const char *home = save_repo->user->home;

	return may_define_hook("/etc", "gitconfig") ||
	       may_define_hook("/usr/local/etc", "gitconfig") ||
	       may_define_hook(home, ".gitconfig") || may_define_hook(home, ".config/git/config") ||
	       may_define_hook(repo->common_dir, "config") ||
	       may_define_hook(repo->git_dir, "config.worktree");
}

int save_repo_disable_hooks(const struct save_repo *save_repo, struct repo *repo, bool filters_too,
			    struct err *err)
{
	/* Git 2.54 can switch off a hook that settings define only by its name. */
	const char *keys = filters_too ? GIT_HOOK_KEYS "|" FILTER_KEYS : GIT_HOOK_KEYS;
	const struct save_git git = { .save_repo = save_repo,
				      .repo = repo,
				      .may_find_nothing = true };
	AUTO(strv_free) struct strv entries = { 0 };

	if (!filters_too && !may_have_hooks(save_repo, repo))
		return 0;
	if (save_git_list(&git, ARGV("config", "-z", "--get-regexp", keys), '\0', &entries, err) <
	    0)
		return -1;
	for (size_t i = 0; i < entries.len; i++) {
		char *name = entries.items[i];

		if (str_eq(name, "filter.lfs.process\n" LFS_FILTER_PATH)) {
			strv_extend(&repo->overrides, ARGV("filter.lfs.process", LFS_FILTER_PATH));
			continue;
		}
		name[strcspn(name, "\n")] = '\0';
		strv_extend(&repo->overrides, ARGV(name, ""));
	}
	return 0;
}

int save_repo_read_commit(const struct save_repo *save_repo, const char *oid, struct commit *out,
			  struct err *err)
{
	const struct save_git git = { .save_repo = save_repo };
	const char *text, *committer, *date, *gap, *author;

	if (save_git_run(&git, ARGV("cat-file", "commit", oid), &out->text, err) < 0)
		return -1;
	text = buf_str(&out->text);
	committer = strstr(text, "\ncommitter ");
	date = committer ? strchr(committer, '>') : NULL;
	gap = strstr(text, "\n\n");
	out->tree = oid_parse(str_after(text, "tree ") ?: "");
	out->time_s = date ? MAX(strtoll(date + 1, NULL, 10), 0) : 0;
	out->message = gap ? gap + 2 : "";
	out->parents = "";
	author = strstr(text, "\nauthor ");
	if (author && gap && author < gap) {
		out->parents = strchr(text, '\n') + 1;
		out->text.data[author + 1 - text] = '\0';
	}
	return 0;
}

int save_repo_write_commit(const struct save_repo *save_repo, const struct commit *commit,
			   struct oid *out, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	const struct save_git git = { .save_repo = save_repo, .input = &text };

	buf_printf(&text, "tree %s\n%s", commit->tree.hex, commit->parents);
	buf_printf(&text, "author " IDENTITY " %lld +0000\n", commit->time_s);
	buf_printf(&text, "committer " IDENTITY " %lld +0000\n\n%s", commit->time_s,
		   commit->message);
	/* Not commit-tree, which insists on having the parents. */
	return save_git_oid(&git, ARGV("hash-object", "-t", "commit", "-w", "--stdin"), out, err);
}

void commit_free(struct commit *commit)
{
	buf_free(&commit->text);
}
