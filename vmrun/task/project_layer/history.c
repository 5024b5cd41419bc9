#include "vmrun/task/project_layer/history.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/git.h"

void history_open(const struct checkout *checkout, struct git *out)
{
	git_for_checkout(checkout, out);
	strv_push_owned(&out->env, xasprintf("GIT_INDEX_FILE=%s/no-such-index", checkout->git_dir));
}

static int list(const struct git *git, const char *const *args, struct strv *out, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };

	if (git_run(git, args, &io, err) < 0)
		return -1;
	strv_split(out, buf_str(&io.out), io.out.len, '\0');
	return 0;
}

/* The first line that git prints, or NULL. */
static char *ask(const struct git *git, const char *const *args)
{
	AUTO(strv_free) struct strv lines = { 0 };
	struct err ignored;

	if (git_run_lines(git, args, NULL, &lines, &ignored) < 0 || lines.len == 0)
		return NULL;
	return xstrdup(lines.items[0]);
}

char *history_own_commit(const struct git *git, const char *base)
{
	AUTO(strv_free) struct strv lines = { 0 };
	struct err ignored;

	if (git_run_lines(git, ARGV("rev-list", "--boundary", base, "--not", "--branches", "--"),
			  NULL, &lines, &ignored) < 0)
		return NULL;
	for (size_t i = 0; i < lines.len; i++)
		if (lines.items[i][0] == '-')
			return xstrdup(lines.items[i] + 1);
	return lines.len == 0 ? xstrdup(base) : NULL;
}

char *history_fork_point(const struct git *git, const char *a, const char *b)
{
	return ask(git, ARGV("merge-base", a, b));
}

bool history_reaches(const struct git *git, const char *commit, const char *ancestor)
{
	struct err ignored;

	return git_run(git, ARGV("merge-base", "--is-ancestor", ancestor, commit), NULL,
		       &ignored) == 0;
}

/* A repository of the user's, and the commit of it that the task gets. */
struct module {
	const char *path; /* from the top */
	struct git git;
	char *commit;
};

static bool open_module(const struct checkout *top, const struct module *parent, const char *name,
			struct module *out)
{
	AUTO_FREE char *dir = xasprintf("%s/%s", top->top, out->path);
	AUTO_FREE char *gitlink = xasprintf("%s:%s", parent->commit, name);
	AUTO(checkout_free) struct checkout checkout = { 0 };
	struct err ignored;

	if (checkout_open(dir, &checkout, &ignored) < 0 || !str_eq(checkout.top, dir))
		return false;
	history_open(&checkout, &out->git);
	out->commit = ask(&parent->git, ARGV("rev-parse", "--verify", gitlink));
	return out->commit;
}

/* opened[0] is the top, and line is for opened[index]. */
static bool reaches_module(const struct checkout *top, struct module *opened, size_t index,
			   const char *line)
{
	AUTO_FREE char *kept = xstrndup(line, OID_HEX_LEN);
	struct module *module = &opened[index];
	const struct module *parent = &opened[0];
	const char *name;

	if (str_hex_len(line) != OID_HEX_LEN || line[OID_HEX_LEN] != ' ')
		return false;
	name = module->path = line + OID_HEX_LEN + 1;
	for (size_t i = 1; i < index; i++) {
		const char *rest = str_after(module->path, opened[i].path);

		if (rest && rest[0] == '/') {
			parent = &opened[i];
			name = rest + 1;
		}
	}
	return open_module(top, parent, name, module) &&
	       history_reaches(&module->git, module->commit, kept);
}

bool history_reaches_modules(const struct checkout *checkout, const char *commit,
			     const struct strv *modules)
{
	AUTO_FREE struct module *opened = xcalloc(modules->len + 1, sizeof(*opened));
	bool reaches = true;

	history_open(checkout, &opened[0].git);
	opened[0].commit = xstrdup(commit);
	for (size_t i = 0; reaches && i < modules->len; i++)
		reaches = reaches_module(checkout, opened, i + 1, modules->items[i]);
	for (size_t i = 0; i <= modules->len; i++) {
		git_free(&opened[i].git);
		free(opened[i].commit);
	}
	return reaches;
}

uint64_t history_count_files(const struct git *git, const char *commit)
{
	AUTO(strv_free) struct strv paths = { 0 };
	struct err ignored;

	list(git, ARGV("ls-tree", "-r", "-z", "--name-only", commit), &paths, &ignored);
	return paths.len;
}

uint64_t history_drift(const struct git *git, const char *from, const char *to)
{
	AUTO(strv_free) struct strv paths = { 0 };
	struct err ignored;

	if (str_eq(from, to))
		return 0;
	if (list(git, ARGV("diff-tree", "-r", "-z", "--name-only", from, to, "--"), &paths,
		 &ignored) < 0)
		return UINT64_MAX;
	/* Attributes can change how any file is written. */
	return strv_contains(&paths, ".gitattributes") ? UINT64_MAX : paths.len;
}

int history_diff_inputs(const struct git *git, const char *format, const char *from, const char *to,
			const char *const *globs, struct strv *out, struct err *err)
{
	AUTO(strv_free) struct strv args = { 0 };

	if (!*globs)
		return 0;
	strv_extend(&args, ARGV("diff-tree", "-r", "-z", "--no-abbrev", "--ignore-submodules=none",
				format, from, to, "--"));
	for (; *globs; globs++)
		strv_push_owned(&args, xasprintf(":(glob)%s", *globs));
	return list(git, strv_array(&args), out, err);
}
