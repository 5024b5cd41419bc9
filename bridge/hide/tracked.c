#include "bridge/hide/tracked.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define SIGNATURE 0x44495243 /* DIRC */
#define SHA1_BYTES 20
#define SHA256_BYTES 32
#define BYTES_BEFORE_INODE 16
#define BYTES_AFTER_MODE 12
#define MODE_SUBMODULE 0160000
#define FLAG_EXTENDED 0x4000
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
	uint16_t flags;

	if (!cursor_be32(in, &entry->ctime_s) || !skip(in, BYTES_BEFORE_INODE) ||
	    !cursor_be32(in, &entry->inode) || !cursor_be32(in, &entry->mode) ||
	    !skip(in, BYTES_AFTER_MODE + reader->hash_bytes) ||
	    !cursor_copy(in, &flags, sizeof(flags)))
		return false;
	flags = be16toh(flags);
	if ((flags & FLAG_EXTENDED) && !skip(in, sizeof(flags)))
		return false;
	if (reader->version < 4)
		buf_truncate(&reader->path, 0);
	else if (!keep_prefix(reader))
		return false;
	if (!cursor_string(in, &rest))
		return false;
	buf_puts(&reader->path, rest);
	entry->path = reader->path.data;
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

static bool read_entries(struct tracked *out, struct reader *reader)
{
	for (struct tracked_entry entry; reader->count > 0; reader->count--) {
		uint32_t offset = out->paths.len + 1;

		if (!read_entry(reader, &entry) || offset + reader->path.len > TRACKED_BYTES_MAX)
			return false;
		buf_append(&out->paths, &(char){ entry.mode == MODE_SUBMODULE }, 1);
		buf_append(&out->paths, reader->path.data, reader->path.len + 1);
		buf_append(&out->offsets, &offset, sizeof(offset));
	}
	return true;
}

void tracked_parse(struct tracked *out, struct cursor index)
{
	bool done = false;

	for (size_t i = 0; !done && i < ARRAY_LEN(hashes); i++) {
		struct reader reader = { .in = index, .hash_bytes = hashes[i] };

		done = read_header(&reader) && read_entries(out, &reader);
		buf_free(&reader.path);
		if (!done)
			tracked_free(out);
	}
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
	size_t high = tracked->offsets.len / sizeof(uint32_t);

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		uint32_t offset;

		memcpy(&offset, tracked->offsets.data + middle * sizeof(offset), sizeof(offset));
		if (strcmp(tracked->paths.data + offset, path) < 0) {
			low = middle + 1;
		} else {
			found = tracked->paths.data + offset;
			high = middle;
		}
	}
	return found;
}

bool tracked_has(const struct tracked *tracked, const char *path, bool is_dir)
{
	const char *found = first_from(tracked, path);

	return found && str_eq(found, path) && found[-1] == is_dir;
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
}
