/* The plan of common/wire/userdata.h while it is being made. */
#pragma once

#include "cloud-init/config/userdata.h"
#include "common/yaml/doc.h"

struct cc_plan {
	struct userdata *out;
	size_t file_bytes;        /* of write_files so far, decoded */
	bool changes_apt_sources; /* before cloud-init would install packages */
	bool packages_in_layer;   /* all of them */
	/* The first thing that only cloud-init can do, as "mounts" or "users.snapuser", or NULL. */
	char *delegated_key;
	size_t delegated_line;
};

/* Begins a step. Its title is the place and key of node. */
void cc_begin_step(struct cc_plan *plan, const char *kind, const struct node *node,
		   bool every_boot);

/* Adds a field to the step, unless value is NULL or empty. */
void cc_field(struct cc_plan *plan, const char *key, const char *value);
void cc_field_flag(struct cc_plan *plan, const char *key, bool value);
void cc_field_content(struct cc_plan *plan, const struct buf *content);

/* Fails if the plan has outgrown a message. */
int cc_check_size(const struct cc_plan *plan, struct err *err);

/* Notes that node needs the real cloud-init. section is the top-level key above it, or NULL. */
void cc_mark_delegated(struct cc_plan *plan, const char *section, const struct node *node);

/* The same for a key that is not in keys. But a likely typo, which cloud-init ignores, fails. */
int cc_handle_unknown_key(struct cc_plan *plan, const char *section, const struct node *node,
			  const char *const *keys, struct err *err);

/* Fails unless node is a map or absent, and passes its unknown keys to the function above. */
int cc_check_map(struct cc_plan *plan, const struct node *node, const char *const *keys,
		 struct err *err);

/* Finds a key that has an older spelling too. *out is NULL if map has neither. */
int cc_get_either(const struct node *map, const char *key, const char *older,
		  const struct node **out, struct err *err);

/* Replaces all steps by a single step that hands content to cloud-init. */
void cc_delegate(struct cc_plan *plan, const struct node *node, const struct buf *content);

void cc_plan_free(struct cc_plan *plan);
