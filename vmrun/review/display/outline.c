#include "vmrun/review/display/outline.h"

#include "common/base/alloc.h"
#include "common/digest/digest.h"
#include "common/text/units.h"
#include "vmrun/review/display/review.h"
#include "vmrun/review/reader/answer.h"

/* With its NUL, so that no two sequences of texts read alike. */
static void hash_text(struct sha256_ctx *hash, const char *text)
{
	sha256_update(hash, strlen(text) + 1, (const uint8_t *)text);
}

static void add_hash(struct hashes *hashes, struct sha256_ctx hash)
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	uint64_t start;

	digest_finish(&hash, digest);
	memcpy(&start, digest, sizeof(start));
	ARRAY_PUSH(hashes->items, hashes->len, start);
}

/* hash has the file's path in it. */
static void add_hunk(struct outline *outline, struct sha256_ctx hash, const struct hunk *hunk)
{
	for (const struct line *line = hunk->lines; line < hunk->lines + hunk->len; line++) {
		const size_t head[] = { (unsigned char)line->origin, line->text.left };

		sha256_update(&hash, sizeof(head), (const uint8_t *)head);
		sha256_update(&hash, line->text.left, (const uint8_t *)line->text.at);
		outline->added += line->origin == '+';
		outline->removed += line->origin == '-';
	}
	add_hash(&outline->hunks, hash);
}

static bool is_binary(const struct content *content)
{
	return content->kind != CONTENT_TEXT && content->kind != CONTENT_NONE;
}

static void add_change(struct outline *outline, const struct change *change,
		       const struct comparison *comparison)
{
	const struct side *old = &change->old, *new = &change->new;
	bool has_lines = comparison->hunks.len > 0 && !is_binary(&comparison->new);
	AUTO_FREE char *rest = xasprintf(
		"%o %s %s", new->mode, has_lines ? "" : git_oid_tostr_s(&new->id), old->path ?: "");
	struct sha256_ctx hash;

	sha256_init(&hash);
	hash_text(&hash, change_path(change));
	add_hash(&outline->files, hash);
	/* A file that is added or deleted has one hunk, to which its mode belongs. */
	if (!old->path || !new->path)
		hash_text(&hash, rest);
	for (size_t i = 0; i < comparison->hunks.len; i++)
		add_hunk(outline, hash, &comparison->hunks.items[i]);
	if (has_lines &&
	    (!old->path || !new->path || (old->mode == new->mode && !change_is_rename(change))))
		return;
	hash_text(&hash, rest);
	add_hash(&outline->hunks, hash);
}

static int add_changes(git_repository *repo, const struct change_list *changes,
		       struct outline *outline, struct err *err)
{
	size_t bytes = 0;

	for (size_t i = 0; i < changes->len; i++) {
		AUTO(comparison_free) struct comparison comparison = { 0 };

		if (comparison_make(repo, &changes->items[i], &comparison, err) < 0)
			return -1;
		add_change(outline, &changes->items[i], &comparison);
		bytes += comparison.old.bytes.left + comparison.new.bytes.left;
		if (bytes > REVIEW_BYTES_MAX || outline->hunks.len > OUTLINE_HUNKS_MAX)
			return err_set(err, "it is too large to compare: over %s, or %d hunks",
				       units_size(REVIEW_BYTES_MAX).text, OUTLINE_HUNKS_MAX);
	}
	return 0;
}

static void put_hashes(struct buf *out, const struct hashes *hashes)
{
	answer_put_number(out, hashes->len);
	for (size_t i = 0; i < hashes->len; i++)
		answer_put_number(out, hashes->items[i]);
}

/* Runs in the sandbox. */
static int write_outline(struct reading *reading, void *unused, struct err *err)
{
	AUTO(change_list_free) struct change_list changes = { 0 };
	AUTO(outline_free) struct outline outline = { 0 };
	const struct draft *draft = &reading->draft;

	(void)unused;
	if (submodules_changes(draft, &changes, err) < 0 ||
	    reading_find_flags(reading, draft, &changes, &outline.findings, err) < 0 ||
	    add_changes(draft->clone, &changes, &outline, err) < 0)
		return -1;
	put_hashes(&reading->answer, &outline.files);
	put_hashes(&reading->answer, &outline.hunks);
	answer_put_number(&reading->answer, outline.added);
	answer_put_number(&reading->answer, outline.removed);
	answer_put_findings(&reading->answer, &outline.findings);
	return 0;
}

static int by_value(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static void take_hashes(struct answer *in, struct hashes *out)
{
	out->len = answer_take_number(in, OUTLINE_HUNKS_MAX);
	out->items = xcalloc(out->len + 1, sizeof(*out->items));
	for (size_t i = 0; i < out->len; i++)
		out->items[i] = answer_take_number(in, UINT64_MAX);
	qsort(out->items, out->len, sizeof(*out->items), by_value);
}

int outline_make(const struct places *places, const struct draft *draft,
		 const struct checkout *checkout, struct outline *out, struct err *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	struct answer answer = { 0 };

	if (reader_run(&(struct reader){ places, draft, checkout, .job = write_outline }, &bytes,
		       err) < 0)
		return -1;
	answer.rest = cursor_over(bytes.data, bytes.len);
	take_hashes(&answer, &out->files);
	take_hashes(&answer, &out->hunks);
	out->added = answer_take_number(&answer, REVIEW_BYTES_MAX);
	out->removed = answer_take_number(&answer, REVIEW_BYTES_MAX);
	answer_take_findings(&answer, &out->findings);
	return answer_end(&answer, err);
}

void outline_free(struct outline *outline)
{
	free(outline->files.items);
	free(outline->hunks.items);
	finding_list_free(&outline->findings);
	*outline = (struct outline){ 0 };
}

size_t hashes_count_shared(const struct hashes *a, const struct hashes *b)
{
	size_t shared = 0;

	for (size_t i = 0, j = 0; i < a->len && j < b->len;) {
		int order = by_value(&a->items[i], &b->items[j]);

		shared += order == 0;
		i += order <= 0;
		j += order >= 0;
	}
	return shared;
}
