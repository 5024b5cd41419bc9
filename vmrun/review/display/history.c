#include "vmrun/review/display/history.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/text/units.h"
#include "vmrun/review/draft/git_query.h"

/* Git pads the author and the subject, so no line is empty. */
#define COMMIT_FORMAT "--format=%H%n%<(80,trunc)%an%n%<(200,trunc)%s"
#define LINES_OF_A_COMMIT 3

#define IS_UTF8_CONTINUATION(byte) (((byte)&0xc0) == 0x80)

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

		out->commits[i] = (struct history_commit){ lines[0], unpadded(lines[1]),
							   unpadded(lines[2]), NULL };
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
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(ref_list_free) struct ref_list shown = { 0 };

	strv_push_owned(&filters, xasprintf("--no-merged=%s", draft->tip));
	for (size_t i = 0; i < given->len; i++)
		strv_push_owned(&filters, xasprintf("--no-merged=%s", given->items[i] + 1));
	strv_push(&filters, folder);
	if (git_query(draft, ARGV("for-each-ref", "--format=%(refname:lstrip=2)"), &filters, &names,
		      err) < 0 ||
	    submodules_list_saved(draft, &shown, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++)
		if (!ref_list_find(&shown, names.items[i]))
			strv_push(out, names.items[i]);
	return 0;
}

int history_read(const struct draft *draft, const char *seen, struct history *out, struct err *err)
{
	AUTO(strv_free) struct strv revs = { 0 };

	if (draft_list_given(draft, "^", &revs, err) < 0 ||
	    read_other_branches(draft, &revs, &out->other_branches, err) < 0)
		return -1;
	if (draft->ancestry == ANCESTRY_INNER && draft->base[0])
		strv_push_owned(&revs, xasprintf("^%s", draft->base));
	if (seen)
		strv_push_owned(&revs, xasprintf("^%s", seen));
	strv_extend(&revs, ARGV(draft->tip, "--"));
	return read_commits(draft, &revs, out, err);
}

/* The headers and the subject are each a paragraph. */
static char *find_body(const char *commit)
{
	const char *body = commit;
	size_t len;

	for (int paragraph = 0; paragraph < 2; paragraph++) {
		body = strstr(body, "\n\n");
		if (!body)
			return NULL;
		body += strspn(body, "\n");
	}
	for (len = strlen(body); len > 0 && body[len - 1] == '\n';)
		len--;
	if (len <= HISTORY_BODY_MAX)
		return len > 0 ? xstrndup(body, len) : NULL;
	for (len = HISTORY_BODY_MAX; len > 0 && IS_UTF8_CONTINUATION(body[len]);)
		len--;
	return xasprintf("%.*s...", (int)len, body);
}

/* Reads the raw objects, since libgit2 cannot parse every commit. */
int history_read_bodies(git_repository *repo, struct history *history, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;

	if (git_repository_odb(&objects, repo) < 0)
		return err_git(err, "cannot open the draft's objects");
	for (size_t i = 0; i < history->len; i++) {
		AUTO(git_odb_object_free_ptr) git_odb_object *object = NULL;
		AUTO_FREE char *text = NULL;
		git_object_t type;
		size_t size;
		git_oid id;

		if (git_oid_fromstr(&id, history->commits[i].id) < 0 ||
		    git_odb_read_header(&size, &type, objects, &id) < 0 ||
		    size > HISTORY_OBJECT_MAX || git_odb_read(&object, objects, &id) < 0)
			continue;
		text = xstrndup(git_odb_object_data(object), git_odb_object_size(object));
		history->commits[i].body = find_body(text);
	}
	return 0;
}

void history_free(struct history *history)
{
	for (size_t i = 0; i < history->len; i++)
		free(history->commits[i].body);
	free(history->commits);
	strv_free(&history->other_branches);
	strv_free(&history->lines);
	*history = (struct history){ 0 };
}
