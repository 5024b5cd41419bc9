/* Decodes and checks FUSE requests. Trusts nothing in them, and does no I/O. */
#pragma once

#include <linux/fuse.h>

#include "common/base/cursor.h"

/* Enough for every request that is served. The rest are refused on their header alone. */
#define REQUEST_MAX 8192
#define REQUEST_READ_MAX (1 << 20)

struct request {
	uint32_t opcode;
	uint64_t unique;
	uint64_t node_id;
	int refusal; /* the negative errno to answer with, or 0 if the request is to be served */

	union {
		const char *name;      /* LOOKUP: a plain name, in the decoded bytes */
		uint64_t forget_count; /* FORGET */
		struct cursor forgets; /* BATCH_FORGET: an array of struct fuse_forget_one */
		uint32_t init_flags;   /* INIT */
		struct {
			int64_t offset;
			uint32_t size;
		} read; /* READ, READDIR, READDIRPLUS */
	};
};

/* Returns false if there is not even a header to answer. */
bool request_decode(struct cursor bytes, struct request *out);

bool request_wants_reply(const struct request *request);

/* Whether name can only mean an entry of the folder that it is looked up in. */
bool request_name_is_plain(const char *name);
