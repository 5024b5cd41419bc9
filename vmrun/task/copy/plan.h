/* All that a copy is to hold, and the steps of copy_plan_make() that have their own files. */
#pragma once

#include <sys/stat.h>

#include "vmrun/task/copy/copy.h"
#include "vmrun/task/copy/protocol.h"

/* Where a file's bytes come from. */
enum source {
	SOURCE_TEXT,
	SOURCE_SHARE,   /* dir is a share's */
	SOURCE_MADE_UP, /* dir and name are a made_up_request's */
	SOURCE_STORE,   /* a file of vmrun's that is named after its content */
};

struct entry {
	enum entry_kind kind;
	char *path; /* in the copy */
	char *value;

	enum source source;
	char *text;
	const char *dir; /* lives as long as the plan */
	size_t name_at;  /* from there on, path is the file's name in dir */
};

struct list {
	struct msg message;
	struct copy_key key;
};

/* The objects that some refs reach. */
struct history {
	struct copy_key key; /* the same for all that have the same objects behind each commit */
	char *objects;       /* a real path */
	char *shallow;
	char *tips;     /* object ids, one on each line */
	bool is_needed; /* no task can start without it */
};

struct copy_plan {
	struct copy_order order;
	struct hide_policy policy;
	struct msg offer;
	struct strv dirs; /* that entries point to */

	struct entry *entries;
	size_t entry_count;
	struct list *lists;
	size_t list_count;
	struct history *histories;
	size_t history_count;
};

struct copy_key plan_key(const char *text);

/* The key of a file in a share or a made-up git folder. */
struct copy_key plan_file_key(const char *dir, const char *name, const struct stat *st);

/* Returns a copy of dir that lives as long as the plan. */
const char *plan_keep(struct copy_plan *plan, const char *dir);

/* Returns the new entry, which is valid until the next is added. */
struct entry *plan_add(struct copy_plan *plan, enum entry_kind kind, const char *path,
		       const char *value);
void plan_add_text(struct copy_plan *plan, const char *path, const char *text);

/* Where a history comes from. */
struct history_source {
	const char *repository; /* its common git folder */
	const char *objects;
	const char *shallow;
	const char *tips;
	bool is_needed;
};

/* Has the folder at path, which is in the plan, get the packs of a history. */
void plan_add_history(struct copy_plan *plan, const char *path,
		      const struct history_source *source);

/* share.c: adds what a guest could read of a share. */
int plan_add_share(struct copy_plan *plan, const struct share *share, struct err *err);

/* checkout.c: adds a checkout from which a task is seeded as the order's seed was. */
int plan_add_checkout(struct copy_plan *plan, struct err *err);
