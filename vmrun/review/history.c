#include "vmrun/review/history.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/text/units.h"
#include "vmrun/checkout/git.h"

#define COMMIT_FORMAT "--format=%H%n%<(80,trunc)%an%n%<(200,trunc)%s"

/* Sets *out, which the caller frees, to what git prints. */
static int ask(const struct draft *draft, const char *const *command, const struct strv *revs,
	       char **out, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = HISTORY_TIMEOUT_MS };
	AUTO(strv_free) struct strv args = { 0 };
	AUTO(git_free) struct git git = { 0 };

	git_for_store(draft->task.project.bare_clone, &git);
	strv_extend(&args, command);
	strv_extend(&args, strv_array(revs));
	if (git_run(&git, strv_array(&args), &io, err) < 0)
		return err_wrap(err, "cannot read the draft's history");
	buf_chomp(&io.out);
	*out = buf_take(&io.out);
	return 0;
}

/* Splits a line off, without the spaces that git pads it with. */
static const char *take_field(char **rest)
{
	char *field = strsep(rest, "\n");

	for (size_t len = field ? strlen(field) : 0; len > 0 && field[len - 1] == ' '; len--)
		field[len - 1] = '\0';
	return field ?: "";
}

static int read_commits(const struct draft *draft, const struct strv *revs, struct history *out,
			struct err *err)
{
	AUTO_FREE char *limit = xasprintf("--max-count=%d", HISTORY_COMMITS_MAX);
	AUTO_FREE char *count = NULL;

	if (ask(draft, ARGV("log", "--no-mailmap", limit, COMMIT_FORMAT), revs, &out->text, err) <
	    0)
		return -1;
	out->commits = xcalloc(HISTORY_COMMITS_MAX, sizeof(*out->commits));
	for (char *rest = out->text; rest && *rest && out->len < HISTORY_COMMITS_MAX; out->len++) {
		out->commits[out->len].id = take_field(&rest);
		out->commits[out->len].author = take_field(&rest);
		out->commits[out->len].subject = take_field(&rest);
	}
	out->total = out->len;
	if (out->len < HISTORY_COMMITS_MAX)
		return 0;
	if (ask(draft, ARGV("rev-list", "--count"), revs, &count, err) < 0)
		return -1;
	return units_parse_u64(count, &out->total) ? 0
						   : err_set(err, "git did not count the commits");
}

/* given holds "^ID" for each of the user's commits. */
static int read_elsewhere(const struct draft *draft, const struct strv *given, struct strv *out,
			  struct err *err)
{
	AUTO_FREE char *folder = xasprintf("refs/heads/%s/", draft->task.name);
	AUTO(strv_free) struct strv filters = { 0 };
	AUTO_FREE char *names = NULL;

	strv_push_owned(&filters, xasprintf("--no-merged=%s", draft->tip));
	for (size_t i = 0; i < given->len; i++)
		strv_push_owned(&filters, xasprintf("--no-merged=%s", given->items[i] + 1));
	strv_push(&filters, folder);
	if (ask(draft, ARGV("for-each-ref", "--format=%(refname:lstrip=2)"), &filters, &names,
		err) < 0)
		return -1;
	strv_split(out, names, strlen(names), '\n');
	return 0;
}

int history_read(const struct draft *draft, const char *seen, struct history *out, struct err *err)
{
	AUTO(strv_free) struct strv revs = { 0 };

	if (draft_exclude_given(draft, &revs, err) < 0 ||
	    read_elsewhere(draft, &revs, &out->elsewhere, err) < 0)
		return -1;
	if (seen)
		strv_push_owned(&revs, xasprintf("^%s", seen));
	strv_extend(&revs, ARGV(draft->tip, "--"));
	return read_commits(draft, &revs, out, err);
}

void history_free(struct history *history)
{
	free(history->commits);
	strv_free(&history->elsewhere);
	free(history->text);
	*history = (struct history){ 0 };
}
