#include "images/guest/save/repo.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "images/guest/layout.h"

#define GITDIR_LINK "gitdir: "

static bool read_file(const char *dir, const char *name, struct buf *out)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct err ignored;
	struct stat st;

	/* Opening a FIFO would wait for ever. */
	return stat(path, &st) == 0 && S_ISREG(st.st_mode) &&
	       file_read(path, REPO_FILE_MAX, out, &ignored) == 0;
}

char *repo_read_file(const char *dir, const char *name)
{
	AUTO(buf_free) struct buf text = { 0 };

	return read_file(dir, name, &text) ? buf_take(&text) : NULL;
}

void repo_read_lines(const char *dir, const char *name, struct strv *lines)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (read_file(dir, name, &text))
		strv_split(lines, buf_str(&text), text.len, '\n');
}

char *repo_read_line(const char *dir, const char *name)
{
	AUTO(strv_free) struct strv lines = { 0 };

	repo_read_lines(dir, name, &lines);
	return xstrdup(lines.len > 0 ? lines.items[0] : "");
}

void repo_write_file(const char *dir, const char *name, const char *text)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct err ignored;

	unlink(path);
	if (text && file_write(path, text, strlen(text), 0644, &ignored) < 0)
		unlink(path);
}

/* A line is "OLD NEW WHO WHEN\tACTION: TEXT". Git never translates the action that it stores. */
struct reflog_entry reflog_parse(const char *line)
{
	const char *action = (strchr(line, '\t') ?: "\t") + 1;
	struct reflog_entry entry = {
		.old = oid_parse(line),
		.new = oid_parse((strchr(line, ' ') ?: " ") + 1),
		.is_commit = str_after(action, "commit"),
	};

	for (const char *const *start =
		     ARGV("commit: ", "commit (merge): ", "cherry-pick: ", "revert: ", "am: ");
	     *start; start++)
		entry.is_child |= str_after(action, *start) != NULL;
	return entry;
}

void repo_read_reflog(const char *dir, const char *ref, struct strv *oids)
{
	AUTO_FREE char *name = xasprintf("logs/%s", ref);
	AUTO(strv_free) struct strv lines = { 0 };

	repo_read_lines(dir, name, &lines);
	for (size_t i = lines.len; i-- > 0;) {
		struct oid oid = reflog_parse(lines.items[i]).new;

		if (oid.hex[0])
			strv_push(oids, oid.hex);
	}
}

bool repo_has(const char *dir, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	return file_exists(path);
}

static char *resolve(const char *dir, const char *path)
{
	AUTO_FREE char *joined = path[0] == '/' ? xstrdup(path) : xasprintf("%s/%s", dir, path);
	char *real = realpath(joined, NULL);

	return real ? real : take_ptr(&joined);
}

static bool open_at(const char *top, const char *git_dir, struct repo *out)
{
	AUTO_FREE char *common = NULL;
	AUTO_FREE char *head = NULL;

	out->top = xstrdup(top);
	out->git_dir = resolve(top, git_dir);
	common = repo_read_line(out->git_dir, "commondir");
	out->common_dir = common[0] ? resolve(out->git_dir, common) : xstrdup(out->git_dir);
	head = repo_read_line(out->git_dir, "HEAD");
	return (str_after(head, "ref: refs/") || str_hex_len(head) >= OID_HEX_LEN) &&
	       repo_has(out->common_dir, "objects") && repo_has(out->common_dir, "refs");
}

bool repo_open(const char *top, struct repo *out)
{
	AUTO_FREE char *link = repo_read_line(top, ".git");

	return open_at(top, str_after(link, GITDIR_LINK) ?: ".git", out);
}

bool repo_open_bare(const char *dir, struct repo *out)
{
	out->is_bare = true;
	return open_at(dir, ".", out);
}

bool repo_is_damaged(const struct repo *repo)
{
	AUTO_FREE char *link = repo_read_line(repo->top, ".git");

	return str_after(link, GITDIR_LINK) || repo_has(repo->common_dir, "objects");
}

bool repo_was_worktree(const struct repo *repo)
{
	AUTO_FREE char *link = repo_read_line(repo->top, ".git");

	return str_after(link, GITDIR_LINK) && strstr(link, "/worktrees/");
}

bool repo_uses_reftable(const struct repo *repo)
{
	return repo_has(repo->common_dir, "reftable/tables.list");
}

bool repo_uses_sha256(const struct repo *repo)
{
	AUTO(strv_free) struct strv lines = { 0 };

	repo_read_lines(repo->common_dir, "config", &lines);
	return strv_contains(&lines, "\tobjectformat = sha256");
}

/* As in git, a remote with a colon before any slash is a URL, and any other is a path. */
static void note_remote(struct remotes *remotes, const char *name, const char *url)
{
	const char *path = str_after(url, "file://") ?: url;

	if (str_after(url, "vsock://"))
		remotes->has_host = true;
	else if (path[strcspn(path, ":/")] == ':')
		remotes->has_network = true;
	else if (!path_is_within(path, SHARES_DIR))
		strv_push(&remotes->local, name);
}

void repo_read_remotes(const struct repo *repo, struct remotes *out)
{
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO_FREE char *name = NULL;

	repo_read_lines(repo->common_dir, "config", &lines);
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];
		const char *section = str_after(line, "[remote \"");
		const char *url = str_after(line, "\turl = ");

		if (line[0] == '[') {
			free(name);
			name = section ? xstrndup(section, strcspn(section, "\"")) : NULL;
		} else if (name && url) {
			note_remote(out, name, url);
		}
	}
}

bool remotes_outlast_vm(const struct remotes *remotes, const char *ref)
{
	const char *name = str_after(ref, "refs/remotes/");

	for (size_t i = 0; name && i < remotes->local.len; i++)
		if (path_is_within(name, remotes->local.items[i]))
			return false;
	return name != NULL;
}

void remotes_free(struct remotes *remotes)
{
	strv_free(&remotes->local);
}

void repo_free(struct repo *repo)
{
	free(repo->top);
	free(repo->git_dir);
	free(repo->common_dir);
	strv_free(&repo->overrides);
	*repo = (struct repo){ 0 };
}
