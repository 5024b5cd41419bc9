/*
 * The members of a container archive, to be read in any order. They are copied end to end into one
 * file, so no name in the archive ever names a file of the host's.
 */
#pragma once

#include <nettle/sha2.h>

#include "common/record/record.h"
#include "images/import/tar.h"

struct blob {
	char *name;
	char *link; /* the name of the member that it stands for, or NULL */
	struct span span;
	char digest[sizeof("sha256:") + 2 * (size_t)SHA256_DIGEST_SIZE];
};

struct blobs {
	struct blob *items;
	size_t len;
};

/* spool is an empty file, which must stay open while the blobs are in use. */
int blobs_load(struct span archive, int spool, struct blobs *out, struct err *err);

/* A member whose name gives its SHA-256 digest is checked against it. */
const struct blob *blobs_find(const struct blobs *blobs, const char *name, struct err *err);

/* A member as JSON, which the caller releases. */
json_t *blobs_json(const struct blobs *blobs, const char *name, struct err *err);

void blobs_free(struct blobs *blobs);
