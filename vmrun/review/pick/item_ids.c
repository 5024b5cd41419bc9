/* Names items by what they change, so that a plan or a saved choice outlives a shift of lines. */
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "vmrun/review/pick/pick.h"

#define ID_DIGITS 11

static const char kind_letters[] = {
	[ITEM_HUNK] = 'h',
	[ITEM_FILE] = 'f',
	[ITEM_RENAME] = 'r',
	[ITEM_MODE] = 'm',
};

static void hash_number(struct sha256_ctx *hash, uint64_t number)
{
	uint64_t bytes = htobe64(number);

	sha256_update(hash, sizeof(bytes), (const uint8_t *)&bytes);
}

/* The length comes first, so that no two sequences of fields read alike. */
static void hash_bytes(struct sha256_ctx *hash, const void *data, size_t len)
{
	hash_number(hash, len);
	sha256_update(hash, len, data);
}

static void hash_text(struct sha256_ctx *hash, const char *text)
{
	hash_bytes(hash, text ?: "", text ? strlen(text) : 0);
}

static void hash_lines(struct sha256_ctx *hash, const struct line *lines, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		hash_number(hash, (unsigned char)lines[i].origin);
		hash_bytes(hash, lines[i].text.at, lines[i].text.left);
	}
}

/* From the first changed line to the last. */
static void hash_changed_lines(struct sha256_ctx *hash, const struct hunk *hunk)
{
	size_t first = 0, end = hunk->len;

	while (first < end && hunk->lines[first].origin == ' ')
		first++;
	while (first < end && hunk->lines[end - 1].origin == ' ')
		end--;
	hash_lines(hash, hunk->lines + first, end - first);
}

static void set_id(struct item *item, struct sha256_ctx *hash)
{
	static const char digits[] = "0123456789abcdefghjkmnpqrstvwxyz";
	uint8_t digest[SHA256_DIGEST_SIZE];

	digest_finish(hash, digest);
	item->id[0] = kind_letters[item->kind];
	for (size_t i = 0; i < ID_DIGITS; i++)
		item->id[1 + i] = digits[digest[i] % (sizeof(digits) - 1)];
	item->id[1 + ID_DIGITS] = '\0';
}

static void name_by_content(struct item *item)
{
	const struct change *change = item->change;
	struct sha256_ctx hash;

	sha256_init(&hash);
	hash_text(&hash, change_path(change));
	switch (item->kind) {
	case ITEM_HUNK:
		/* A new file's hunk brings its mode along. */
		hash_number(&hash, change->old.path ? 0 : change->new.mode);
		hash_changed_lines(&hash, &item->hunk);
		break;
	case ITEM_FILE:
		hash_bytes(&hash, change->old.id.id, GIT_OID_RAWSZ);
		hash_bytes(&hash, change->new.id.id, GIT_OID_RAWSZ);
		hash_number(&hash, change->new.mode);
		break;
	case ITEM_RENAME:
		hash_text(&hash, change->old.path);
		break;
	case ITEM_MODE:
		hash_number(&hash, change->new.mode);
		break;
	}
	set_id(item, &hash);
}

char *item_content_id(const struct item *item)
{
	struct item copy = *item;

	if (copy.edit)
		copy.hunk = copy.unedited;
	name_by_content(&copy);
	return xstrdup(copy.id);
}

static int by_id_then_place(const void *a, const void *b)
{
	const struct item *left = *(struct item *const *)a, *right = *(struct item *const *)b;

	return strcmp(left->id, right->id) ?: (left > right) - (left < right);
}

/*
 * Gives new ids to all the items that share an id. The first gets one too: if it kept the shared id
 * and later left the draft, its saved choice would pass to a duplicate.
 */
static void rename_duplicates(struct item **items, size_t len, bool by_rank)
{
	qsort((void *)items, len, sizeof(struct item *), by_id_then_place);
	for (size_t first = 0, end = 0; first < len; first = end) {
		while (end < len && str_eq(items[first]->id, items[end]->id))
			end++;
		if (end - first == 1)
			continue;
		for (size_t i = first; i < end; i++) {
			struct sha256_ctx hash;

			sha256_init(&hash);
			hash_text(&hash, items[i]->id);
			hash_lines(&hash, items[i]->hunk.lines, items[i]->hunk.len);
			hash_number(&hash, by_rank ? i - first : 0);
			hash_number(&hash, by_rank ? end - first : 0);
			set_id(items[i], &hash);
		}
	}
}

void item_ids_assign(struct item *items, size_t len)
{
	AUTO_FREE struct item **sorted = xcalloc(len + 1, sizeof(struct item *));

	for (size_t i = 0; i < len; i++) {
		name_by_content(&items[i]);
		sorted[i] = &items[i];
	}
	/* Try their context lines first, which change less often than their order. */
	rename_duplicates(sorted, len, false);
	rename_duplicates(sorted, len, true);
}
