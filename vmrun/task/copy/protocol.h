/*
 * How a copy travels. Only the sender names things, and the receiver answers with one bit for
 * each. So the receiver cannot ask for, or about, anything that is not in the copy.
 *
 *   sender                                         receiver
 *   OFFER
 *                                                  LACKS: of the lists, then the histories
 *   a LIST for each list that it lacks
 *   a COMMITS for each history that it lacks
 *                                                  a LACKS for each COMMITS
 *                                                  LACKS: of the entries of all lists
 *   a PACK for each history that it lacks
 *   a file for each entry that it lacks
 *                                                  STORED
 *
 * A side that is owed nothing does not wait. A file is any number of DATA and then a FILE.
 *
 * A key is a hash by which the receiver caches a thing. A shared file's comes from its path and
 * its inode's numbers and times, so that no file is read to learn that it has not changed.
 */
#pragma once

#include "common/base/str.h"
#include "common/wire/msg.h"

enum copy_message {
	/*
	 *   list...     the key of each part of the copy's entries
	 *   history...  the key of each repository. Each has the key of its refs, as refs
	 *   share...    each share's name, and the fields of GUEST_LINK_SHARES
	 *   project, checkout, repo, subfolder, base, start, start_is_work, hides_refs: see struct
	 *               copy. checkout and repo are paths in the copy
	 */
	COPY_OFFER_MESSAGE = 512,

	/* Raw: a bit for each thing, lowest first. Zeros at the end are left out. */
	COPY_LACKS,

	/* Raw: for each entry a letter and its path, then its value; each ended by a NUL. */
	COPY_LIST,

	/* Raw: object ids, one on each line. */
	COPY_COMMITS,

	/*
	 *   hash    if present, two files follow: a pack and its index
	 *   failed  1 if the history cannot be read
	 */
	COPY_PACK,

	COPY_DATA, /* raw */

	/*
	 *   mode, mtime_s, mtime_ns  absent if the file has gone, or is hidden by now
	 *   steady                   1 if the bytes are those that its key stands for
	 */
	COPY_FILE,

	COPY_STORED,
};

/* A folder comes before what is in it. */
enum entry_kind {
	ENTRY_FOLDER = 'd',
	ENTRY_FILE = 'f',    /* the value is its key */
	ENTRY_SYMLINK = 'l', /* its target */
	ENTRY_PACKS = 'p',   /* a history's key. The path is a folder, which is to get its packs */
};

#define COPY_KEY_LEN 32
#define COPY_PATH_MAX 3072 /* leaves room for the receiver's own folder */
#define COPY_COMMITS_MAX 50000
#define COPY_ANSWER_TIMEOUT_MS (10 * 60 * 1000)

struct copy_key {
	char text[COPY_KEY_LEN + 1];
};

static inline bool is_copy_key(const char *text)
{
	return str_hex_len(text) == COPY_KEY_LEN && text[COPY_KEY_LEN] == '\0';
}

static inline bool lacks_has(const struct msg *lacks, size_t index)
{
	return index / 8 < lacks->body.len &&
	       ((uint8_t)lacks->body.data[index / 8] >> index % 8 & 1);
}

static inline void lacks_add(struct msg *lacks, size_t index)
{
	while (lacks->body.len <= index / 8)
		buf_append(&lacks->body, "", 1);
	((uint8_t *)lacks->body.data)[index / 8] |= 1U << index % 8;
}
