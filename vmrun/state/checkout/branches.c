#include "vmrun/state/checkout/branches.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define FETCHED_BRANCHES "refs/remotes/vmrun/"

enum column {
	NAME,
	ID,
	TYPE,
	TAGGED_ID,
	TAGGED_TYPE,
	UPSTREAM,
	SYMREF,
	IS_HEAD,
	COLUMNS
};

static const char format[] = "--format=%(refname) %(objectname) %(objecttype) %(object) %(type) "
			     "%(upstream) %(symref) %(HEAD)";

static void parse_line(char *line, struct branches *list)
{
	const char *column[COLUMNS];
	bool is_annotated;

	for (size_t i = 0; i < COLUMNS; i++)
		column[i] = strsep(&line, " ") ?: "";
	is_annotated = str_after(column[NAME], TAGS) && str_eq(column[TAGGED_TYPE], "commit");
	if (str_after(column[NAME], FETCHED_BRANCHES) ||
	    str_after(column[SYMREF], FETCHED_BRANCHES))
		return;
	if (str_eq(column[NAME], ORIGIN_BRANCHES "HEAD") && column[SYMREF][0])
		list->origin_head = column[SYMREF];
	else if (is_annotated || str_eq(column[TYPE], "commit"))
		list->items[list->len++] = (struct branch){
			.name = column[NAME],
			.id = column[ID],
			.commit = column[is_annotated ? TAGGED_ID : ID],
			.upstream = column[UPSTREAM],
			.rank = str_eq(column[IS_HEAD], "*") ? RANK_MAIN : RANK_OTHER,
		};
}

static bool is_default_branch(const struct branches *list, const char *ref)
{
	const char *origin_default = str_after(list->origin_head ?: "", ORIGIN_BRANCHES) ?: "";
	const char *name = str_after(ref, LOCAL_BRANCHES)  ?: str_after(ref, ORIGIN_BRANCHES)
			   ?: str_after(ref, "refs/remotes/upstream/");

	return name &&
	       (str_eq(name, "main") || str_eq(name, "master") || str_eq(name, origin_default));
}

static void rank(struct branches *list)
{
	struct branch *const end = list->items + list->len;
	const char *upstream = "";

	for (const struct branch *ref = list->items; ref < end; ref++)
		if (ref->rank == RANK_MAIN)
			upstream = ref->upstream;
	for (struct branch *ref = list->items; ref < end; ref++)
		if (str_eq(ref->name, upstream) || is_default_branch(list, ref->name))
			ref->rank = RANK_MAIN;
		else if (ref->rank != RANK_MAIN && str_after(ref->name, LOCAL_BRANCHES))
			ref->rank = RANK_LOCAL;
}

/* Within a rank, keeps git's order, which is that of the names in the text. */
static int by_rank(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	return (a->name > b->name) - (a->name < b->name);
}

int branches_list(const struct git *git, struct branches *out, struct err *err)
{
	AUTO(capture_free)
	struct capture io = { .timeout_ms = BRANCHES_LIST_TIMEOUT_MS,
			      .out_max = BRANCHES_LIST_BYTES_MAX };
	AUTO(strv_free) struct strv env = { 0 };
	struct git tolerant = *git;
	size_t lines = 1;

	strv_extend(&env, strv_array(&git->env));
	strv_push(&env, "GIT_REF_PARANOIA=0");
	tolerant.env = env;
	if (git_run(&tolerant,
		    ARGV("for-each-ref", "--sort=-creatordate", format, "refs/heads",
			 "refs/remotes", "refs/tags"),
		    &io, err) < 0)
		return -1;
	buf_append(&out->text, buf_str(&io.out), io.out.len);
	for (size_t i = 0; i < out->text.len; i++)
		lines += out->text.data[i] == '\n';
	out->items = xcalloc(lines, sizeof(*out->items));
	for (char *rest = out->text.data; rest;)
		parse_line(strsep(&rest, "\n"), out);
	rank(out);
	qsort(out->items, out->len, sizeof(*out->items), by_rank);
	return 0;
}

void branches_free(struct branches *branches)
{
	free(branches->items);
	buf_free(&branches->text);
}
