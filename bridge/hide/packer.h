/*
 * Has the user's git pack the objects that some tips reach. The repository may be a stranger's, so
 * git runs in a scratch repository that borrows its objects, and sees none of its settings or refs.
 * Git can read no other folder of the user's, so no symlink or alternates file can lead it
 * elsewhere.
 *
 * Tips are object ids, one on each line.
 */
#pragma once

#include <stdint.h>

#include "common/base/buf.h"
#include "common/base/strv.h"
#include "common/text/units.h"

#define PACKER_TIMEOUT_S 300 /* from packer_open() on */
#define PACKER_MEMORY_BYTES (4 * GIB)

struct packer {
	/* The caller sets these. */
	const char *dir;     /* made by packer_open(), and removed by packer_close() */
	const char *objects; /* a real path */
	uint64_t file_bytes_max;

	int64_t deadline;
};

/* Call this before any sandbox is entered. If it fails, every packer_open() says why. */
void packer_find_git(void);

/* Makes the scratch repository. shallow is the content of the real repository's file `shallow`. */
int packer_open(struct packer *packer, const char *tips, const char *shallow, struct err *err);
void packer_close(struct packer *packer);

/* Whether tips reach every object that others reach. False if in doubt. */
bool packer_reaches(struct packer *packer, const char *tips, const char *others);

/* Appends the id of the commit that lies distance commits behind the first tip, if it exists. */
void packer_find_ancestor(struct packer *packer, const char *tips, unsigned distance,
			  struct buf *out);

/* Runs a git command that reads input, and appends the lines that it prints. */
int packer_ask(struct packer *packer, const char *input, const char *const *args,
	       struct strv *lines, struct err *err);

/*
 * Packs what tips reach and known do not, as NAME.pack and NAME.idx in the packer's folder, and
 * appends NAME; or nothing, if there is nothing to pack.
 */
int packer_pack(struct packer *packer, const char *tips, const char *known, struct buf *name,
		struct err *err);
