#include "bridge/hide/tracked.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define SIGNATURE 0x44495243      /* DIRC */
#define LINK_SIGNATURE 0x6c696e6b /* link */
#define WORD_BITS 64
#define SHA1_BYTES 20
#define SHA256_BYTES 32
#define BYTES_BEFORE_INODE 16
#define BYTES_AFTER_MODE 12
#define MODE_SUBMODULE 0160000
#define FLAG_ASSUME_UNCHANGED 0x8000
#define FLAG_EXTENDED 0x4000
#define EXTENDED_SKIP_WORKTREE 0x4000
#define FLAG_LEN_MASK 0xfff
#define ENTRY_ALIGNMENT 8

/* An index does not name its hash, but with the wrong one the lengths do not add up. */
static const size_t hashes[] = { SHA1_BYTES, SHA256_BYTES };

struct reader {
	struct cursor in;
	uint32_t version;
	uint32_t count;
	size_t hash_bytes;
	struct buf path; /* of the latest entry */
};

static bool skip(struct cursor *in, size_t len)
{
	struct cursor ignored;

	return cursor_bytes(in, len, &ignored);
}

/* In version 4 a path starts with how many bytes to drop from the end of the one before. */
static bool keep_prefix(struct reader *reader)
{
	size_t drop = SIZE_MAX;
	uint8_t byte;

	do {
		if (!cursor_copy(&reader->in, &byte, 1))
			return false;
		drop = (drop + 1) << 7 | (byte & 0x7f);
		if (drop > reader->path.len)
			return false;
	} while (byte & 0x80);
	buf_truncate(&reader->path, reader->path.len - drop);
	return true;
}

static bool read_entry(struct reader *reader, struct tracked_entry *entry)
{
	struct cursor *in = &reader->in;
	size_t start = in->left;
	const char *rest;
	uint16_t flags, extended = 0;
	uint32_t mode;

	if (!cursor_be32(in, &entry->ctime_s) || !skip(in, BYTES_BEFORE_INODE) ||
	    !cursor_be32(in, &entry->inode) || !cursor_be32(in, &mode) ||
	    !skip(in, BYTES_AFTER_MODE + reader->hash_bytes) ||
	    !cursor_copy(in, &flags, sizeof(flags)))
		return false;
	flags = be16toh(flags);
	if ((flags & FLAG_EXTENDED) && !cursor_copy(in, &extended, sizeof(extended)))
		return false;
	entry->marks = (mode == MODE_SUBMODULE ? TRACKED_SUBMODULE : 0) |
		       (flags & FLAG_ASSUME_UNCHANGED ? TRACKED_ASSUME_UNCHANGED : 0) |
		       (be16toh(extended) & EXTENDED_SKIP_WORKTREE ? TRACKED_SKIP_WORKTREE : 0);
	if (reader->version < 4)
		buf_truncate(&reader->path, 0);
	else if (!keep_prefix(reader))
		return false;
	if (!cursor_string(in, &rest))
		return false;
	buf_puts(&reader->path, rest);
	entry->path = buf_str(&reader->path);
	return MIN(reader->path.len, FLAG_LEN_MASK) == (flags & FLAG_LEN_MASK) &&
	       (reader->version == 4 || skip(in, (in->left - start) % ENTRY_ALIGNMENT));
}

static bool read_header(struct reader *reader)
{
	uint32_t signature;

	return cursor_be32(&reader->in, &signature) && cursor_be32(&reader->in, &reader->version) &&
	       cursor_be32(&reader->in, &reader->count) && signature == SIGNATURE &&
	       reader->version >= 2 && reader->version <= 4;
}

static const char *path_at(const struct tracked *tracked, size_t position)
{
	uint32_t offset;

	memcpy(&offset, tracked->offsets.data + position * sizeof(offset), sizeof(offset));
	return tracked->paths.data + offset;
}

static size_t count_of(const struct tracked *tracked)
{
	return tracked->offsets.len / sizeof(uint32_t);
}

static void add(struct tracked *out, const char *path, unsigned marks)
{
	uint32_t offset = out->paths.len + 1;

	buf_append(&out->paths, &(char){ (char)marks }, 1);
	buf_append(&out->paths, path, strlen(path) + 1);
	buf_append(&out->offsets, &offset, sizeof(offset));
	out->marks |= marks;
}

static bool read_entries(struct tracked *out, struct reader *reader)
{
	for (struct tracked_entry entry; reader->count > 0; reader->count--) {
		if (!read_entry(reader, &entry) ||
		    out->paths.len + 1 + reader->path.len > TRACKED_BYTES_MAX)
			return false;
		add(out, entry.path, entry.marks);
	}
	return true;
}

/* The extension that makes an index a split one. */
struct link {
	struct cursor shared_id; /* empty if there is none */
	struct cursor bitmaps;
};

static struct link find_link(struct reader *reader)
{
	struct link link = { 0 };
	uint32_t signature, len;

	while (cursor_be32(&reader->in, &signature) && cursor_be32(&reader->in, &len) &&
	       cursor_bytes(&reader->in, len, &link.bitmaps))
		if (signature == LINK_SIGNATURE &&
		    cursor_bytes(&link.bitmaps, reader->hash_bytes, &link.shared_id))
			break;
	return link;
}

static struct link read_file(struct tracked *out, struct cursor file)
{
	for (size_t i = 0; i < ARRAY_LEN(hashes); i++) {
		struct reader reader = { .in = file, .hash_bytes = hashes[i] };
		bool done = read_header(&reader) && read_entries(out, &reader);

		buf_free(&reader.path);
		if (done)
			return find_link(&reader);
		tracked_free(out);
	}
	return (struct link){ 0 };
}

static bool take_word(struct cursor *words, uint64_t *word)
{
	bool taken = cursor_copy(words, word, sizeof(*word));

	*word = taken ? be64toh(*word) : 0;
	return taken;
}

/*
 * Takes an EWAH bitmap, and returns its first count bits for the caller to free. Each header word
 * has a bit, for how many words that bit is repeated, and how many plain words follow.
 */
static bool *take_bitmap(struct cursor *in, size_t count)
{
	bool *bits = xcalloc(count + 1, sizeof(*bits));
	struct cursor words = { 0 };
	uint64_t header, word;
	uint32_t word_count;
	size_t at = 0;

	if (skip(in, sizeof(uint32_t)) && cursor_be32(in, &word_count) &&
	    cursor_bytes(in, word_count * sizeof(word), &words))
		skip(in, sizeof(uint32_t));
	while (take_word(&words, &header)) {
		for (uint64_t n = (header >> 1 & UINT32_MAX) * WORD_BITS; n > 0 && at < count; n--)
			bits[at++] = header & 1;
		for (uint64_t n = header >> 33; n > 0 && take_word(&words, &word); n--)
			for (int bit = 0; bit < WORD_BITS && at < count; bit++)
				bits[at++] = word >> bit & 1;
	}
	return bits;
}

static int compare_paths(const void *left, const void *right, void *paths)
{
	return strcmp((char *)paths + *(const uint32_t *)left,
		      (char *)paths + *(const uint32_t *)right);
}

/* The first entries of own have no path. They replace those of shared that the link marks. */
static void join(struct tracked *out, const struct tracked *own, const struct tracked *shared,
		 struct cursor bitmaps)
{
	AUTO_FREE bool *deleted = take_bitmap(&bitmaps, count_of(shared));
	AUTO_FREE bool *replaced = take_bitmap(&bitmaps, count_of(shared));
	size_t next = 0;

	for (size_t i = 0; i < count_of(shared); i++) {
		const char *path = path_at(shared, i);
		const char *marked =
			replaced[i] && next < count_of(own) ? path_at(own, next++) : path;

		if (!deleted[i])
			add(out, path, marked[-1]);
	}
	for (; next < count_of(own); next++)
		add(out, path_at(own, next), path_at(own, next)[-1]);
	if (count_of(out) > 0)
		qsort_r(out->offsets.data, count_of(out), sizeof(uint32_t), compare_paths,
			out->paths.data);
}

void tracked_parse(struct tracked *out, struct cursor index, struct cursor shared)
{
	struct link link = read_file(out, index);

	if (link.shared_id.left > 0) {
		AUTO(tracked_free) struct tracked own = *out;
		AUTO(tracked_free) struct tracked other_half = { 0 };

		*out = (struct tracked){ 0 };
		read_file(&other_half, shared);
		join(out, &own, &other_half, link.bitmaps);
	}
}

void tracked_name_shared(struct cursor index, struct buf *name)
{
	AUTO(tracked_free) struct tracked entries = { 0 };
	struct cursor id = read_file(&entries, index).shared_id;

	for (size_t i = 0; i < id.left; i++)
		buf_printf(name, "%s%02x", i == 0 ? TRACKED_SHARED_PREFIX : "", (uint8_t)id.at[i]);
}

bool tracked_any(struct cursor index, tracked_fn *test, const void *context)
{
	bool found = false;

	for (size_t i = 0; !found && i < ARRAY_LEN(hashes); i++) {
		struct reader reader = { .in = index, .hash_bytes = hashes[i] };
		struct tracked_entry entry;

		if (!read_header(&reader))
			return false;
		while (!found && reader.count-- > 0 && read_entry(&reader, &entry))
			found = test(context, &entry);
		buf_free(&reader.path);
	}
	return found;
}

/* The first path that does not sort before this one, or NULL. */
static const char *first_from(const struct tracked *tracked, const char *path)
{
	const char *found = NULL;
	size_t low = 0;
	size_t high = count_of(tracked);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(path_at(tracked, middle), path) < 0) {
			low = middle + 1;
		} else {
			found = path_at(tracked, middle);
			high = middle;
		}
	}
	return found;
}

bool tracked_has(const struct tracked *tracked, const char *path, bool is_dir)
{
	const char *found = first_from(tracked, path);

	return found && str_eq(found, path) && (found[-1] & TRACKED_SUBMODULE) == is_dir;
}

unsigned tracked_marks(const struct tracked *tracked, const char *path)
{
	const char *found = first_from(tracked, path);

	return found && str_eq(found, path) ? found[-1] : 0;
}

bool tracked_has_beneath(const struct tracked *tracked, const char *dir)
{
	AUTO_FREE char *prefix = xasprintf("%s/", dir);
	const char *found = first_from(tracked, prefix);

	return found && str_after(found, prefix);
}

void tracked_free(struct tracked *tracked)
{
	buf_free(&tracked->paths);
	buf_free(&tracked->offsets);
	tracked->marks = 0;
}
