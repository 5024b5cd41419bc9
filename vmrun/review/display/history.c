#include "vmrun/review/display/history.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/text/units.h"
#include "vmrun/review/draft/git_query.h"

/* Git pads the author and the subject, so no line is empty. */
#define COMMIT_FORMAT "--format=%H%n%<(80,trunc)%an%n%<(200,trunc)%s"
#define LINES_OF_A_COMMIT 3

static const char *unpadded(char *field)
{
	for (size_t len = strlen(field); len > 0 && field[len - 1] == ' '; len--)
		field[len - 1] = '\0';
	return field;
}

static int read_commits(const struct draft *draft, const struct strv *revs, struct history *out,
			struct err *err)
{
	AUTO_FREE char *limit = xasprintf("--max-count=%d", HISTORY_COMMITS_MAX);
	AUTO(strv_free) struct strv count = { 0 };

	if (git_query(draft, ARGV("log", "--no-mailmap", limit, COMMIT_FORMAT), revs, &out->lines,
		      err) < 0)
		return -1;
	out->total = out->len = out->lines.len / LINES_OF_A_COMMIT;
	out->commits = xcalloc(out->len + 1, sizeof(*out->commits));
	for (size_t i = 0; i < out->len; i++) {
		char **lines = out->lines.items + i * LINES_OF_A_COMMIT;

		out->commits[i] =
			(struct history_commit){ lines[0], unpadded(lines[1]), unpadded(lines[2]) };
	}
	if (out->len < HISTORY_COMMITS_MAX)
		return 0;
	if (git_query(draft, ARGV("rev-list", "--count"), revs, &count, err) < 0)
		return -1;
	if (count.len != 1 || !units_parse_u64(count.items[0], &out->total))
		return err_set(err, "git did not count the commits");
	return 0;
}

/* given holds "^ID" for each of the user's commits. */
static int read_other_branches(const struct draft *draft, const struct strv *given,
			       struct strv *out, struct err *err)
{
	AUTO_FREE char *folder = xasprintf("refs/heads/%s/", draft->task.name);
	AUTO(strv_free) struct strv filters = { 0 };

	strv_push_owned(&filters, xasprintf("--no-merged=%s", draft->tip));
	for (size_t i = 0; i < given->len; i++)
		strv_push_owned(&filters, xasprintf("--no-merged=%s", given->items[i] + 1));
	strv_push(&filters, folder);
	return git_query(draft, ARGV("for-each-ref", "--format=%(refname:lstrip=2)"), &filters, out,
			 err);
}

int history_read(const struct draft *draft, const char *seen, struct history *out, struct err *err)
{
	AUTO(strv_free) struct strv revs = { 0 };

	if (draft_list_given(draft, "^", &revs, err) < 0 ||
	    read_other_branches(draft, &revs, &out->other_branches, err) < 0)
		return -1;
	if (seen)
		strv_push_owned(&revs, xasprintf("^%s", seen));
	strv_extend(&revs, ARGV(draft->tip, "--"));
	return read_commits(draft, &revs, out, err);
}

void history_free(struct history *history)
{
	free(history->commits);
	strv_free(&history->other_branches);
	strv_free(&history->lines);
	*history = (struct history){ 0 };
}
