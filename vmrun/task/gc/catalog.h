/* Every image in the store, and who uses it. Reading it opens no image, and so holds none. */
#pragma once

#include "images/store/manifest.h"
#include "vmrun/state/store/places.h"

#define CATALOG_CANNOT_TELL "cannot tell which images are in use"

struct catalog_entry {
	char *id;
	struct manifest manifest; /* zeroed if it cannot be read */
	struct catalog_entry *parent;
	size_t child_count;
	bool is_under_project; /* it is the image that a project's layer was built on */
	struct strv names;
	struct strv tasks; /* of any state folder, whose disk is directly on this image */
	uint64_t bytes;    /* of its own folder */
	uint64_t used_s;
};

struct catalog {
	struct catalog_entry *items;
	size_t len;
	char *other_store_error; /* why another state folder could not be read, or NULL */
};

/* Fails if a task in our own state folder cannot be read, since it may use any image. */
int catalog_read(const struct places *places, struct catalog *out, struct err *err);

/* By name or id. Returns NULL if there is none. */
struct catalog_entry *catalog_find(const struct catalog *catalog, const char *word);

/* Whether `image ls` shows it. A layer that is only a part of other images is not shown. */
bool catalog_is_listed(const struct catalog_entry *entry);

/* The nearest listed image below entry, or NULL. *bytes is the space that entry adds to it. */
const struct catalog_entry *catalog_base(const struct catalog_entry *entry, uint64_t *bytes);

/* Its first name, or else its id. */
const char *catalog_label(const struct catalog_entry *entry);

/* Appends the tasks and the listed images that are built on entry, directly or not. */
void catalog_users(const struct catalog *catalog, const struct catalog_entry *entry,
		   struct strv *tasks, struct strv *images);

void catalog_free(struct catalog *catalog);
