/* An image's record: what it was built from, when, and how large its files are. */
#pragma once

#include <stdint.h>

#include "common/record/record.h"
#include "images/store/services.h"

enum image_kind {
	IMAGE_BASE,        /* a kernel, an initramfs and a root */
	IMAGE_IMPORTED,    /* a root, which boots with its parent's kernel */
	IMAGE_LAYER,       /* an overlay on its parent */
	IMAGE_VARIABLES,   /* its parent, with other variables or services */
	IMAGE_NIX_CLOSURE, /* the same, and a list of the paths that it gets of the host's Nix store
			    */
};

/* Of a layer that has put a container's root in the place of its parent's. */
struct container_record {
	bool is_root;        /* false in any other image. The parent's services are gone */
	struct strv inputs;  /* the project's files and folders that its build read */
	struct strv listed;  /* the folders whose names it read */
	struct strv hooks;   /* the names of its commands for a container's creation */
	struct strv ignored; /* the keys that would have acted on the host */
};

struct manifest {
	enum image_kind kind;
	char *name;
	char *recipe; /* a hash of what it was made from, or NULL */
	char *step;   /* a layer's title */
	char *parent; /* an id; NULL for a base */
	struct strv env;
	struct services services; /* those that it adds to its parent's */
	uint64_t built_s;
	uint64_t disk_bytes; /* as a guest sees it */
	json_t *file_bytes;
	struct container_record container;

	/* Only in a project's layer. Its Nix closure has the first. */
	char *project;       /* its folder, in a state folder */
	char *commit;        /* that is checked out */
	struct strv modules; /* "COMMIT PATH" for each submodule, parents first */
};

/* The names of the files that an image of this kind has, less its record. */
const char *const *manifest_files(enum image_kind kind);

/* Adds the time, and the sizes of the files that are in dir. */
int manifest_write(const char *dir, const struct manifest *manifest, struct err *err);

int manifest_read(const char *dir, struct manifest *out, struct err *err);

/* Fails unless the files in dir are as the record says. */
int manifest_check(const char *dir, const struct manifest *manifest, struct err *err);

void manifest_free(struct manifest *manifest);
