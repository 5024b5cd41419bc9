#include "vmrun/review/picker/plan.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/suggest.h"
#include "common/yaml/doc.h"
#include "vmrun/review/pick/publish.h"
#include "vmrun/review/picker/editor_text.h"
#include "vmrun/review/picker/items.h"

#define STDIN_MAX (16 << 20)
#define STDIN_CHUNK 65536
#define COMMIT_DIGITS_MIN 7

struct plan {
	struct pick *pick;
	struct strv ids;   /* named so far */
	struct strv files; /* likewise */
	bool has_onto;
};

static void plan_free(struct plan *plan)
{
	strv_free(&plan->ids);
	strv_free(&plan->files);
}

/* A renamed file can be named by its old path too, unless another file now has that path. */
static ssize_t find_file(const struct pick *pick, const char *path)
{
	for (size_t i = 0; i < pick->len; i++)
		if (str_eq(item_path(&pick->items[i]), path))
			return (ssize_t)i;
	for (size_t i = 0; i < pick->len; i++)
		if (str_eq(item_old_path(&pick->items[i]) ?: item_path(&pick->items[i]), path))
			return (ssize_t)i;
	return -1;
}

static ssize_t require_file(const struct pick *pick, const char *path, struct err *err)
{
	AUTO(strv_free) struct strv paths = { 0 };
	ssize_t index = find_file(pick, path);
	const char *near;

	if (index >= 0)
		return index;
	for (size_t i = 0; i < pick->changes.len; i++)
		strv_push(&paths, change_path(&pick->changes.items[i]));
	near = suggest(path, strv_array(&paths));
	err_set(err, "the draft does not change '%s'", path);
	if (near)
		return err_hint(err, "Did you mean '%s'?", near);
	return err_hint(err, "See its files with --list.");
}

static bool is_part_of(const char *part, const char *whole)
{
	const char *rest = str_after(part, whole);

	return rest && rest[0] == '.';
}

/* Handles one entry of a list in the plan. choice is what that list stands for. */
typedef int entry_fn(struct plan *plan, const char *text, int choice, struct err *err);

static int take_id(struct plan *plan, const char *id, int choice, struct err *err)
{
	ssize_t index;

	for (size_t i = 0; i < plan->ids.len; i++) {
		const char *earlier = plan->ids.items[i];

		if (str_eq(earlier, id))
			return err_set(err, "%s is named twice", id);
		if (is_part_of(earlier, id) || is_part_of(id, earlier))
			return err_set(err, "%s overlaps %s, which is named too", id, earlier);
	}
	index = pick_find(plan->pick, id);
	if (index < 0) {
		err_set(err, "the draft at " SHORT_COMMIT " has no item '%s'",
			plan->pick->draft->tip, id);
		return err_hint(err, "See the ids with --list%s.",
				plan->has_onto ? " and the same --onto" : "");
	}
	strv_push(&plan->ids, id);
	plan->pick->items[index].choice = choice;
	return 0;
}

static int take_file(struct plan *plan, const char *path, int choice, struct err *err)
{
	struct pick *pick = plan->pick;
	ssize_t start = require_file(pick, path, err);

	if (start < 0)
		return -1;
	if (strv_contains(&plan->files, item_path(&pick->items[start])))
		return err_set(err, "%s is named twice", path);
	strv_push(&plan->files, item_path(&pick->items[start]));
	for (size_t i = start, end = items_file_end(pick, start); i < end; i++)
		if (pick->items[i].choice == CHOICE_UNDECIDED)
			pick->items[i].choice = choice;
	return 0;
}

static int take_unless_file(struct plan *plan, const char *text, int choice, struct err *err)
{
	return find_file(plan->pick, text) < 0 ? take_id(plan, text, choice, err) : 0;
}

static int take_if_file(struct plan *plan, const char *text, int choice, struct err *err)
{
	return find_file(plan->pick, text) < 0 ? 0 : take_file(plan, text, choice, err);
}

/* A file of the draft is accepted under both of its names, since its rename may be left out. */
static int accept_file(struct plan *plan, const char *path, int choice, struct err *err)
{
	struct pick *pick = plan->pick;
	ssize_t index = require_file(pick, path, err);

	(void)choice;
	strv_push(&pick->accepted, path);
	if (index < 0)
		return plan->has_onto ? 0 : -1;
	strv_extend(&pick->accepted,
		    ARGV(item_path(&pick->items[index]), item_old_path(&pick->items[index])));
	return 0;
}

/* Calls take for each entry. A single string counts as a list of one. */
static int each_entry(struct plan *plan, const struct node *list, entry_fn *take, int choice,
		      struct err *err)
{
	bool is_single = list && list->kind == NODE_TEXT;

	if (!list)
		return 0;
	if (!is_single && node_check_list(list, err) < 0)
		return -1;
	for (size_t i = 0; i < (is_single ? 1 : list->len); i++) {
		const struct node *entry = is_single ? list : &list->items[i];
		const char *text = "";

		if (node_text(entry, &text, err) < 0)
			return -1;
		if (take(plan, text, choice, err) < 0)
			return node_blame(entry, err);
	}
	return 0;
}

static int check_commit(const struct draft *draft, const struct node *node, struct err *err)
{
	const char *commit = NULL;

	if (node_text(node, &commit, err) < 0)
		return -1;
	if (!commit)
		return 0;
	if (strlen(commit) < COMMIT_DIGITS_MIN) {
		err_set(err, "give at least %d digits of the commit's id", COMMIT_DIGITS_MIN);
		return node_blame(node, err);
	}
	if (strncasecmp(draft->tip, commit, strlen(commit)) == 0)
		return 0;
	err_set(err, "the plan is for %s, but the draft is pinned at %s", commit, draft->tip);
	err_hint(err, "Make the plan again from --list.");
	return node_blame(node, err);
}

static int read_message(struct pick *pick, const struct node *node, int commit, struct err *err)
{
	const char *message = "";

	if (node_check_map(node, ARGV("message", "hunks", "files"), err) < 0 ||
	    node_text(node_get(node, "message"), &message, err) < 0)
		return -1;
	pick->messages[commit] = editor_text_tidy(cursor_over(message, strlen(message)));
	if (pick->messages[commit])
		return 0;
	err_set(err, "commit %d needs a message", commit);
	return node_blame(node, err);
}

/* Ids come first, so that a path stands for whatever they leave of its file. */
static int read_choices(struct plan *plan, const struct node *commits, const struct node *drop,
			struct err *err)
{
	int count = (int)commits->len;

	for (int i = 0; i < count; i++)
		if (read_message(plan->pick, &commits->items[i], i + 1, err) < 0 ||
		    each_entry(plan, node_get(&commits->items[i], "hunks"), take_id, i + 1, err) <
			    0)
			return -1;
	if (each_entry(plan, drop, take_unless_file, CHOICE_DROP, err) < 0 ||
	    each_entry(plan, drop, take_if_file, CHOICE_DROP, err) < 0)
		return -1;
	for (int i = 0; i < count; i++) {
		if (each_entry(plan, node_get(&commits->items[i], "files"), take_file, i + 1, err) <
		    0)
			return -1;
		if (pick_count(plan->pick, i + 1) == 0) {
			err_set(err, "commit %d would be empty: give it 'hunks' or 'files'", i + 1);
			return node_blame(&commits->items[i], err);
		}
	}
	return 0;
}

static int read_root(struct plan *plan, const struct node *root, struct err *err)
{
	const struct node *commits;

	if (node_check_map(root, ARGV("commit", "commits", "drop", "accept-flagged"), err) < 0 ||
	    check_commit(plan->pick->draft, node_get(root, "commit"), err) < 0)
		return -1;
	commits = node_get(root, "commits");
	if (commits && node_check_list(commits, err) < 0)
		return -1;
	if (!commits || commits->len == 0 || commits->len > PICK_COMMITS_MAX) {
		err_set(err, "a plan needs 'commits', a list of 1 to %d", PICK_COMMITS_MAX);
		return node_blame(commits ?: root, err);
	}
	if (read_choices(plan, commits, node_get(root, "drop"), err) < 0)
		return -1;
	return each_entry(plan, node_get(root, "accept-flagged"), accept_file, CHOICE_UNDECIDED,
			  err);
}

static int refuse_flagged(const struct pick *pick, const char *hint, struct err *err)
{
	AUTO_FREE struct finding *borrowed = xcalloc(pick->findings.len + 1, sizeof(*borrowed));
	struct finding_list flags = { borrowed, 0 };
	const struct change *named = NULL;

	for (const struct item *item = pick->items; item < pick->items + pick->len; item++) {
		if (!item->finding || !item_is_taken(item) || item->change == named ||
		    pick_accepts(pick, item_path(item)))
			continue;
		named = item->change;
		flags.items[flags.len] = *item->finding;
		flags.items[flags.len++].path = named->new.path ?: named->old.path;
	}
	return publish_refuse_flags(&flags, hint, err);
}

static int read_stdin(struct doc *out, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	ssize_t got;

	while ((got = fd_read_some(STDIN_FILENO, &text, STDIN_CHUNK)) > 0)
		if (text.len > STDIN_MAX)
			return err_set(err, "the plan is larger than %d bytes", STDIN_MAX);
	if (got < 0)
		return err_sys(err, "cannot read the plan");
	return doc_parse("standard input", buf_str(&text), text.len, out, err);
}

static int read_doc(struct pick *pick, const struct doc *doc, bool has_onto, struct err *err)
{
	AUTO(plan_free) struct plan plan = { .pick = pick, .has_onto = has_onto };

	return read_root(&plan, doc->root, err);
}

/* A plan may come from a list without --onto, and so name items that the revision has. */
static bool read_for_whole_draft(struct pick *pick, const struct doc *doc)
{
	AUTO(pick_free) struct pick whole = { 0 };
	struct err ignored;

	if (git_oid_is_zero(&pick->start) ||
	    pick_load(pick->places, pick->draft, pick->checkout, &whole, &ignored) < 0 ||
	    read_doc(&whole, doc, true, &ignored) < 0)
		return false;
	whole.accepts_all = pick->accepts_all;
	pick_free(pick);
	*pick = whole;
	whole = (struct pick){ 0 };
	return true;
}

int plan_read(struct pick *pick, const char *path, bool has_onto, struct err *err)
{
	AUTO(doc_free) struct doc doc = { 0 };

	if ((str_eq(path, "-") ? read_stdin(&doc, err) : doc_read(path, &doc, err)) < 0 ||
	    (read_doc(pick, &doc, has_onto, err) < 0 && !read_for_whole_draft(pick, &doc)))
		return -1;
	return refuse_flagged(pick,
			      "Read the changes with vmrun review; then use 'accept-flagged' in "
			      "the plan, or add --accept-flagged.",
			      err);
}

int plan_take_all(struct pick *pick, const char *message, struct err *err)
{
	str_replace(&pick->messages[1], message);
	for (size_t i = 0; i < pick->len; i++)
		pick->items[i].choice = 1;
	return refuse_flagged(
		pick, "Read the changes with vmrun review; then add --accept-flagged.", err);
}
