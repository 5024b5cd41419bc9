#include "cloud-init/guest/clone.h"

#include <sys/stat.h>

#include "cloud-init/guest/git.h"
#include "cloud-init/guest/index.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/wire/guest.h"

#define COMMIT_ID_LEN 40
#define PARTIAL_MARK "vmrun-partial"

static const char *const folders[] = {
	"",     "hooks",      "info",      "objects",      "objects/info",        "objects/pack",
	"refs", "refs/heads", "refs/tags", "refs/remotes", "refs/remotes/origin",
};

/*
 * The branch gets its upstream from its first push; with one before that, `git status` would call
 * it gone. Automatic upkeep is off, since it would read all of the borrowed history.
 */
static const char fixed_config[] = "[core]\n"
				   "\trepositoryformatversion = 0\n"
				   "\tfilemode = true\n"
				   "\tbare = false\n"
				   "\tlogallrefupdates = true\n"
				   "[remote \"origin\"]\n"
				   "\turl = vsock://host/repo\n"
				   "\tfetch = +refs/heads/*:refs/remotes/origin/*\n"
				   "[push]\n"
				   "\tdefault = current\n"
				   "\tautoSetupRemote = true\n"
				   "[gc]\n"
				   "\tauto = 0\n"
				   "\twriteCommitGraph = false\n"
				   "[maintenance]\n"
				   "\tauto = false\n"
				   "[user]\n"
				   "\tname = vmrun agent\n";

/* Git excuses a missing object only if some remote has promised it. This one leads nowhere. */
static const char partial_config[] = "[remote \"vmrun-partial\"]\n"
				     "\tpromisor = true\n"
				     "\tskipFetchAll = true\n";

static void append_quoted(struct buf *config, const char *value)
{
	buf_puts(config, "\"");
	for (; *value; value++) {
		if (strchr("\"\\\n", *value))
			buf_puts(config, "\\");
		buf_append(config, *value == '\n' ? "n" : value, 1);
	}
	buf_puts(config, "\"");
}

/* Writes one file of the .git, with a line end after its text. */
static int put(const char *repo, const char *name, const char *text, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/.git/%s", repo, name);
	AUTO_FREE char *content = xasprintf("%s\n", text);

	return file_write(path, content, strlen(content), 0644, err);
}

/* Not dir_make(), whose syncs would each cost a journal commit. */
static int make_folders(const char *repo, struct err *err)
{
	if (mkdir(repo, 0755) < 0 && errno != EEXIST)
		return err_sys(err, "cannot create %s", repo);
	for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
		AUTO_FREE char *path = xasprintf("%s/.git/%s", repo, folders[i]);

		if (mkdir(path, 0755) < 0)
			return err_sys(err, "cannot create %s", path);
	}
	return 0;
}

static int write_config(const struct msg *request, const char *repo, struct err *err)
{
	const char *email = msg_get(request, "email");
	AUTO(buf_free) struct buf config = { 0 };

	buf_printf(&config, "%s\temail = ", fixed_config);
	append_quoted(&config, email ? email : "");
	buf_puts(&config, "\n");
	if (msg_get_u64(request, "partial", 0))
		buf_puts(&config, partial_config);
	if (msg_get(request, "sparse"))
		buf_printf(&config, "[core]\n\tsparseCheckout = true\n\tsparseCheckoutCone = %s\n",
			   msg_get_u64(request, "sparse_cone", 0) ? "true" : "false");
	buf_chomp(&config);
	return put(repo, "config", buf_str(&config), err);
}

/* Records what the user's checkout lacks: history, objects, files. */
static int write_bounds(const struct msg *request, const char *repo, struct err *err)
{
	const char *sparse = msg_get(request, "sparse");
	AUTO(strv_free) struct strv shallow = { 0 };
	AUTO(buf_free) struct buf lines = { 0 };

	msg_get_list(request, "shallow", &shallow);
	for (size_t i = 0; i < shallow.len; i++)
		buf_printf(&lines, "%s%s", i > 0 ? "\n" : "", shallow.items[i]);
	if (shallow.len > 0 && put(repo, "shallow", buf_str(&lines), err) < 0)
		return -1;
	if (msg_get_u64(request, "partial", 0) && put(repo, PARTIAL_MARK, "", err) < 0)
		return -1;
	return sparse ? put(repo, "info/sparse-checkout", sparse, err) : 0;
}

static int check_out(const struct user *user, const char *repo, const char *base, struct err *err)
{
	/* The options keep the index in the one form that index_verify() reads. */
	const char *const *args = ARGV("-c", "index.version=2", "-c", "core.splitIndex=false",
				       "read-tree", "--reset", "-u", "HEAD^{commit}");

	if (put(repo, "refs/heads/" GUEST_BRANCH, base, err) < 0 ||
	    put(repo, "refs/remotes/origin/base", base, err) < 0)
		return -1;
	if (git_run(user, repo, args, NULL, err) < 0 || index_verify(repo, err) < 0)
		return err_wrap(err, "cannot check out %s", base);
	return 0;
}

static bool is_commit_id(const char *text)
{
	return strspn(text, "0123456789abcdef") == COMMIT_ID_LEN && !text[COMMIT_ID_LEN];
}

int clone_create(const struct msg *request, const struct user *user, const char *repo,
		 const char *base_objects, struct err *err)
{
	const char *base = msg_get(request, "base");

	if (base && !is_commit_id(base))
		return err_set(err, "the base '%s' is not a SHA-1 commit id", base);
	if (make_folders(repo, err) < 0 || write_config(request, repo, err) < 0 ||
	    write_bounds(request, repo, err) < 0 ||
	    put(repo, "objects/info/alternates", base_objects, err) < 0 ||
	    put(repo, "HEAD", "ref: refs/heads/" GUEST_BRANCH, err) < 0)
		return -1;
	return base ? check_out(user, repo, base, err) : 0;
}

bool clone_is_partial(const char *repo)
{
	AUTO_FREE char *mark = xasprintf("%s/.git/" PARTIAL_MARK, repo);

	return file_exists(mark);
}
