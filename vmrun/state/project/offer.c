/*
 * Offers a task what a repository of the user's has besides a commit: its branches, tags and ignore
 * rules. A ref is offered only if the task's base has its history.
 */
#include "bridge/hide/hidden_paths.h"
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/wire/guest.h"
#include "vmrun/state/project/launch_notes.h"
#include "vmrun/state/project/offered_objects.h"
#include "vmrun/state/project/seed_steps.h"

#define PACKED_REFS_HEADER "# pack-refs with: peeled fully-peeled sorted \n"
#define PACKED_REF_OVERHEAD (2 * (OID_HEX_LEN + 2))

struct offer {
	struct seeding *seeding;
	const char *path;      /* of a submodule; empty for the top repository */
	struct branches all;   /* the checkout's */
	struct branch *chosen; /* sorted by name */
	size_t len;
};

static void offer_free(struct offer *offer)
{
	branches_free(&offer->all);
	free(offer->chosen);
}

static bool take_room(struct seeding *seeding, size_t bytes)
{
	if (seeding->offered_bytes + bytes > OFFER_BYTES_MAX)
		return false;
	seeding->offered_bytes += bytes;
	return true;
}

/* A user who hides a git folder from the share does not want its other branches read. */
static bool is_hidden(const struct seed *seed, const char *path)
{
	AUTO(hidden_paths_close) struct hidden_paths paths = { 0 };
	struct err ignored;

	if (seed->hiding.hide.len == 0)
		return false;
	if (hidden_paths_open(&paths, &seed->hiding, &ignored) < 0)
		return true;
	for (const char *const *name = ARGV("", "/objects/", "/refs/"); *name; name++) {
		AUTO_FREE char *file = xasprintf("%s%s.git%s", path, path[0] ? "/" : "", *name);

		if (hidden_paths_check(&paths, seed->checkout->top, file).reason == HIDE_GLOB)
			return true;
	}
	return false;
}

/* The guest has refs of its own by these names. */
static void drop_reserved(struct branches *branches)
{
	size_t kept = 0;

	for (size_t i = 0; i < branches->len; i++) {
		const char *name = branches->items[i].name;

		if (!path_is_within(name, LOCAL_BRANCHES GUEST_BRANCH) &&
		    !path_is_within(name, ORIGIN_BRANCHES GUEST_BRANCH) &&
		    !path_is_within(name, ORIGIN_BRANCHES "base") &&
		    !path_is_within(name, ORIGIN_BRANCHES "HEAD"))
			branches->items[kept++] = branches->items[i];
	}
	branches->len = kept;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct branch *)a)->name, ((const struct branch *)b)->name);
}

static const struct branch *find_chosen(const struct offer *offer, const char *name)
{
	return bsearch(&(struct branch){ .name = name }, offer->chosen, offer->len,
		       sizeof(*offer->chosen), by_name);
}

static void choose(struct offer *offer, const struct offered_objects *objects)
{
	AUTO(strv_free) struct strv missed = { 0 };
	size_t tags_left = OFFER_TAGS_MAX, branches_left = OFFER_BRANCHES_MAX;

	offer->chosen = xcalloc(offer->all.len + 1, sizeof(*offer->chosen));
	for (const struct branch *ref = offer->all.items; ref < offer->all.items + offer->all.len;
	     ref++) {
		size_t *left = str_after(ref->name, TAGS) ? &tags_left : &branches_left;

		if (*left > 0 && offered_objects_has(objects, ref->commit) &&
		    take_room(offer->seeding, strlen(ref->name) + PACKED_REF_OVERHEAD)) {
			offer->chosen[offer->len++] = *ref;
			--*left;
		} else if (ref->rank == RANK_MAIN && !offer->path[0]) {
			strv_push(&missed, ref->name);
		}
	}
	qsort(offer->chosen, offer->len, sizeof(*offer->chosen), by_name);
	launch_notes_add(&offer->seeding->seed->notes,
			 "branches left out, as their history is too large or is damaged", &missed,
			 "");
}

static int copy_tags(const struct offer *offer, struct offered_objects *objects, struct err *err)
{
	AUTO(buf_free) struct buf ids = { 0 };

	for (const struct branch *ref = offer->chosen; ref < offer->chosen + offer->len; ref++)
		if (!str_eq(ref->id, ref->commit) && !offered_objects_has(objects, ref->id))
			buf_printf(&ids, "%s\n", ref->id);
	return offered_objects_copy_tags(objects, &ids, err);
}

static void list_for_inbox(const struct offer *offer, struct offered_refs *out)
{
	for (const struct branch *ref = offer->chosen; ref < offer->chosen + offer->len; ref++) {
		const char *branch = str_after(ref->name, ORIGIN_BRANCHES);
		AUTO_FREE char *name = branch ? xasprintf(LOCAL_BRANCHES "%s", branch) : NULL;

		if (name || str_after(ref->name, TAGS))
			ref_list_push(&out->refs, name ?: ref->name, ref->id);
	}
	out->is_known = true;
}

/* A submodule gets only the refs that its own commit reaches, which cost no further history. */
static int provide_refs(struct offer *offer, const struct import_source *source, struct err *err)
{
	struct seeding *seeding = offer->seeding;
	struct seed *seed = seeding->seed;
	bool is_top = !offer->path[0];
	AUTO(offered_objects_close)
	struct offered_objects objects = { .project = seed->project,
					   .task = seed->task,
					   .source = source };
	AUTO_FD int lock = import_lock(seed->project, err);

	if (lock < 0 || offered_objects_open(&objects, err) < 0)
		return -1;
	if (branches_list(&objects.from, &offer->all, err) < 0) {
		strv_push_owned(&seed->notes,
				xasprintf("the branches and tags of %s are left out: %.*s",
					  source->checkout->top, (int)strcspn(err->text, "\n"),
					  err->text));
		return 0;
	}
	drop_reserved(&offer->all);
	if (is_top &&
	    offered_objects_copy_histories(&objects, &offer->all, &seed->offered.tips, err) < 0)
		return -1;
	choose(offer, &objects);
	if (is_top)
		list_for_inbox(offer, &seed->offered);
	return copy_tags(offer, &objects, err);
}

static void describe_refs(const struct offer *offer, struct msg *request)
{
	const char *head = offer->all.origin_head;
	AUTO(buf_free) struct buf text = { 0 };

	for (const struct branch *ref = offer->chosen; ref < offer->chosen + offer->len; ref++) {
		const char *branch = str_after(ref->name, LOCAL_BRANCHES);

		buf_printf(&text, "%s%s %s\n", text.len ? "" : PACKED_REFS_HEADER, ref->id,
			   ref->name);
		if (!str_eq(ref->id, ref->commit))
			buf_printf(&text, "^%s\n", ref->commit);
		if (!offer->path[0] && ref->rank == RANK_MAIN && branch &&
		    str_eq(str_after(ref->upstream, ORIGIN_BRANCHES) ?: "", branch) &&
		    find_chosen(offer, ref->upstream))
			msg_add(request, "tracking", branch);
	}
	msg_add(request, "offer_refs", buf_str(&text));
	msg_add(request, "offer_origin_head",
		head && offer->len > 0 && find_chosen(offer, head) ? head : "");
}

/* Adds the rules in an ignore file, if fd is open on one, without the user's comments. */
static void describe_rules(struct seeding *seeding, int fd, const char *key, const char *what)
{
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(buf_free) struct buf rules = { 0 };
	bool is_whole = fd < 0 || rule_files_read(fd, OFFER_IGNORE_FILE_MAX, &text);
	const char *start = str_after(buf_str(&text), "\xef\xbb\xbf") ?: buf_str(&text);

	strv_split(&lines, start, strlen(start), '\n');
	for (size_t i = 0; i < lines.len; i++)
		if (lines.items[i][0] != '#')
			buf_printf(&rules, "%s\n", lines.items[i]);
	/* Some of the rules could ignore more than all do, by missing a later "!". */
	if (!is_whole || !take_room(seeding, rules.len)) {
		strv_push_owned(&seeding->seed->notes,
				xasprintf("%s is left out, as it is too large", what));
		buf_truncate(&rules, 0);
	}
	msg_add(&seeding->seed->request, key, buf_str(&rules));
}

int offer_repository(struct seeding *seeding, const char *path, const struct import_source *source,
		     struct err *err)
{
	AUTO(offer_free) struct offer offer = { .seeding = seeding, .path = path };
	AUTO(rule_files_free) struct rule_files files = RULE_FILES_INIT;
	struct seed *seed = seeding->seed;

	if (seeding->offers_nothing || seeding->offers++ > OFFER_SUBMODULES_MAX ||
	    is_hidden(seed, "") || (path[0] && is_hidden(seed, path)))
		return 0;
	rule_files_open(source->checkout->top, &files);
	msg_add(&seed->request, "offer", path);
	describe_rules(seeding, files.fds[RULE_FILE_INFO_EXCLUDE], "offer_exclude", "info/exclude");
	if (!path[0])
		describe_rules(seeding, files.fds[RULE_FILE_GLOBAL_EXCLUDES], "ignore",
			       "your global ignore file");
	if (source->base && provide_refs(&offer, source, err) < 0)
		return err_wrap(err, "cannot copy the branches and tags of %s",
				source->checkout->top);
	describe_refs(&offer, &seed->request);
	return 0;
}
