#include "vmrun/state/checkout/checkout.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "vmrun/state/checkout/git.h"

#define SHALLOW_FILE_MAX (2 << 20)
#define SPARSE_FILE_MAX (1 << 20)

/* The lines of rev-parse's answer. */
enum {
	IS_BARE,
	OBJECT_FORMAT,
	TOP,
	GIT_DIR,
	COMMON_DIR,
	ANSWER_LINES
};

static const char *const rev_parse_options[ANSWER_LINES] = {
	"--is-bare-repository", "--show-object-format", "--show-toplevel", "--git-dir",
	"--git-common-dir",
};

/* Whether dir, or a folder above it, has a .git or could be a git dir itself. */
static bool may_be_in_repository(const char *dir)
{
	for (const char *end = strchr(dir, '\0'); end; end = memrchr(dir, '/', end - dir)) {
		AUTO_FREE char *dot_git = xasprintf("%.*s/.git", (int)(end - dir), dir);
		AUTO_FREE char *head = xasprintf("%.*s/HEAD", (int)(end - dir), dir);

		if (file_exists(dot_git) || file_exists(head))
			return true;
	}
	return false;
}

/* io->out has the answers that rev-parse gave before it failed. */
static int explain_refusal(const char *dir, const struct capture *io, struct err *err)
{
	if (str_after(buf_str(&io->out), "true\n")) {
		err_format(err, 0, "%s is a bare repository, with no files checked out", dir);
		return err_hint(err, "Run vmrun in a clone or a worktree of it.");
	}
	if (io->errors.len > 0 && !may_be_in_repository(dir)) {
		err_format(err, 0, "%s is not in a git repository", dir);
		if (getenv("GIT_DIR"))
			return err_hint(
				err,
				"vmrun ignores GIT_DIR. Make a worktree with 'git worktree add', "
				"and run vmrun in that.");
		return err_hint(err, "Run vmrun inside one, name one with --repo DIR, "
				     "or start one here with 'git init'.");
	}
	if (str_after(buf_str(&io->out), "false\n")) {
		err_format(err, 0, "%s is outside its repository's working tree", dir);
		return err_hint(err, "Run vmrun where the files are checked out.");
	}
	return io->errors.len > 0 ? err_wrap(err, "git cannot open %s", dir) : -1;
}

/* Runs rev-parse once for each option. A path with a newline makes a joint answer ambiguous. */
static int rev_parse_each(const struct git *git, struct strv *answers, struct err *err)
{
	strv_free(answers);
	for (size_t i = 0; i < ANSWER_LINES; i++) {
		AUTO(capture_free) struct capture io = { 0 };

		if (git_run(git, ARGV("rev-parse", "--path-format=absolute", rev_parse_options[i]),
			    &io, err) < 0)
			return -1;
		if (io.out.len > 0)
			buf_truncate(&io.out, io.out.len - 1);
		strv_push(answers, buf_str(&io.out));
	}
	return 0;
}

static int rev_parse(const char *dir, struct strv *answers, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(strv_free) struct strv args = { 0 };
	size_t lines = 0;

	git_around(dir, &git);
	strv_extend(&args, ARGV("rev-parse", "--path-format=absolute"));
	for (size_t i = 0; i < ANSWER_LINES; i++)
		strv_push(&args, rev_parse_options[i]);
	if (git_run(&git, strv_array(&args), &io, err) < 0)
		return explain_refusal(dir, &io, err);
	/* rev-parse echoes an option that it does not know. */
	if (str_after(buf_str(&io.out), "--"))
		return err_set(err, "this git is too old: version 2.31 or later is needed");
	for (size_t i = 0; i < io.out.len; i++)
		lines += io.out.data[i] == '\n';
	strv_split(answers, io.out.data, io.out.len, '\n');
	if (lines != ANSWER_LINES || answers->len != ANSWER_LINES)
		return rev_parse_each(&git, answers, err);
	return 0;
}

static int resolve_path(const char *path, char **out, struct err *err)
{
	*out = realpath(path, NULL);
	return *out ? 0 : err_sys(err, "cannot open %s", path);
}

int checkout_open(const char *dir, struct checkout *out, struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(strv_free) struct strv answers = { 0 };
	AUTO_FREE char *start = NULL;

	if (resolve_path(dir, &start, err) < 0 || rev_parse(start, &answers, err) < 0)
		return -1;
	if (!str_eq(answers.items[OBJECT_FORMAT], "sha1")) {
		const char *format = answers.items[OBJECT_FORMAT];

		err_format(err, 0, "%s uses the object format %s, which vmrun does not support",
			   start, str_eq(format, "sha256") ? "sha256 (SHA-256)" : format);
		return err_hint(err, "Use a repository made with --object-format=sha1.");
	}
	if (resolve_path(answers.items[TOP], &checkout.top, err) < 0 ||
	    resolve_path(answers.items[GIT_DIR], &checkout.git_dir, err) < 0 ||
	    resolve_path(answers.items[COMMON_DIR], &checkout.common_dir, err) < 0)
		return -1;
	*out = checkout;
	checkout = (struct checkout){ 0 };
	return 0;
}

/* Sets *id to NULL if rev names nothing. */
static int lookup(const struct git *git, const char *rev, char **id, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	int status = git_try(git, ARGV("rev-parse", "--verify", "--quiet", "--end-of-options", rev),
			     &io, err);

	*id = NULL;
	buf_chomp(&io.out);
	buf_chomp(&io.errors);
	if (status < 0)
		return -1;
	if (status > 1 && io.errors.len > 0)
		return err_set(err, "cannot look up '%s': %s", rev, io.errors.data);
	/* "^REV" verifies too, but stands for what REV does not reach. */
	if (status == 0 && buf_str(&io.out)[0] != '^')
		*id = buf_take(&io.out);
	return 0;
}

static int lookup_commit(const struct git *git, const char *rev, char **id, struct err *err)
{
	AUTO_FREE char *found = NULL;
	AUTO_FREE char *peeled = NULL;

	/* ":/TEXT" would take the suffix for more of its text. */
	if (rev[0] == ':' && lookup(git, rev, &found, err) < 0)
		return -1;
	peeled = xasprintf("%s^{commit}", found ? found : rev);
	return lookup(git, peeled, id, err);
}

int checkout_resolve(const struct checkout *checkout, const char *rev, char **commit,
		     struct err *err)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO_FREE char *head = NULL;

	git_for_checkout(checkout, &git);
	if (lookup_commit(&git, rev ? rev : "HEAD", commit, err) < 0)
		return -1;
	if (*commit)
		return 0;
	if (rev) {
		err_format(err, 0, "'%s' names no commit in %s", rev, checkout->top);
		return err_hint(err, "Give a branch, a tag or an id that 'git log' knows.");
	}
	/* A HEAD whose commit was lost must not pass for a new repository. */
	if (lookup(&git, "HEAD", &head, err) < 0)
		return -1;
	if (head) {
		err_format(err, 0, "the HEAD of %s is no readable commit", checkout->top);
		return err_hint(err, "Check the repository with 'git fsck'.");
	}
	return 0;
}

bool checkout_open_submodule(const struct checkout *checkout, const char *path,
			     struct checkout *out)
{
	AUTO_FREE char *dir = xasprintf("%s/%s", checkout->top, path);
	AUTO_FREE char *dot_git = xasprintf("%s/.git", dir);
	struct err ignored;

	return file_exists(dot_git) && checkout_open(dir, out, &ignored) == 0 &&
	       str_eq(out->top, dir);
}

void checkout_free(struct checkout *checkout)
{
	free(checkout->top);
	free(checkout->git_dir);
	free(checkout->common_dir);
	*checkout = (struct checkout){ 0 };
}

/* key is "DRIVER.clean" or the like, then a newline and its value. */
static void parse_filter(const char *key, struct checkout_shape *shape)
{
	const char *dot = memrchr(key, '.', strcspn(key, "\n"));

	if (dot)
		strv_push_owned(&shape->filters, xstrndup(key, dot - key));
}

/* entry is "KEY\nVALUE". They come in order of precedence, so the last one counts. */
static void parse_setting(const char *entry, struct checkout_shape *shape)
{
	bool on = str_ends_with(entry, "\ntrue");

	if (str_after(entry, "core.sparsecheckout\n"))
		shape->sparse = on;
	else if (str_after(entry, "core.sparsecheckoutcone\n"))
		shape->sparse_cone = on;
	else if (str_after(entry, "lfs.storage\n"))
		str_replace(&shape->lfs_storage, strchr(entry, '\n') + 1);
	else if (str_after(entry, "filter."))
		parse_filter(entry + strlen("filter."), shape);
	else if (on || str_after(entry, "extensions."))
		shape->partial = true;
}

static int read_settings(const struct checkout *checkout, struct checkout_shape *shape,
			 struct err *err)
{
	static const char keys[] = "^(core\\.sparsecheckout(cone)?|extensions\\.partialclone|"
				   "remote\\..*\\.promisor|lfs\\.storage|"
				   "filter\\..*\\.(clean|smudge|process))$";
	AUTO(git_free) struct git git = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(strv_free) struct strv entries = { 0 };
	int status;

	git_for_checkout(checkout, &git);
	status = git_try(&git, ARGV("config", "-z", "--type=bool-or-str", "--get-regexp", keys),
			 &io, err);
	if (status < 0)
		return -1;
	buf_chomp(&io.errors);
	if (status > 1)
		return err_set(err, "cannot read git's settings: %s", buf_str(&io.errors));
	strv_split(&entries, buf_str(&io.out), io.out.len, '\0');
	for (size_t i = 0; i < entries.len; i++)
		parse_setting(entries.items[i], shape);
	return 0;
}

int checkout_read_shape(const struct checkout *checkout, struct checkout_shape *out,
			struct err *err)
{
	AUTO_FREE char *shallow = xasprintf("%s/shallow", checkout->common_dir);
	AUTO_FREE char *patterns = xasprintf("%s/info/sparse-checkout", checkout->git_dir);

	*out = (struct checkout_shape){ 0 };
	if (read_settings(checkout, out, err) < 0)
		return -1;
	if (file_exists(shallow) && file_read(shallow, SHALLOW_FILE_MAX, &out->shallow, err) < 0)
		return -1;
	/* Without the file, git checks everything out. */
	out->sparse = out->sparse && file_exists(patterns);
	return out->sparse ? file_read(patterns, SPARSE_FILE_MAX, &out->sparse_patterns, err) : 0;
}

void checkout_shape_free(struct checkout_shape *shape)
{
	buf_free(&shape->shallow);
	buf_free(&shape->sparse_patterns);
	free(shape->lfs_storage);
	strv_free(&shape->filters);
}
