/* What one task's user and vmrun itself add to the rules that every share has. */
#pragma once

#include <sys/types.h>

#include "bridge/hide/facts.h"
#include "bridge/hide/globs.h"
#include "bridge/hide/made_up.h"

/* A policy travels as words, each one of these and a value. */
#define POLICY_HIDE "hide="       /* a glob */
#define POLICY_UNHIDE "unhide="   /* a glob */
#define POLICY_TOP "top="         /* a folder that globs to hide count from, shared or not */
#define POLICY_PRIVATE "private=" /* a file or folder of vmrun's own, which need not exist yet */
#define POLICY_WANTED                                                                              \
	"wanted=" /* a real path that the user named, so git's ignoring it is no reason */

struct private_place {
	char *path; /* free of symlinks */
	dev_t device;
	ino_t inode; /* 0 if it did not exist */
};

/* A zeroed struct adds nothing. */
struct hide_policy {
	struct hide_list hide;
	struct hide_list unhide;
	struct strv tops;
	struct private_place *privates;
	size_t private_count;
	char *wanted;

	/* For a process that cannot see the host: in place of facts_gather() and made_up_open(). */
	void (*ask)(const char *dir, struct facts *out);
	struct made_up_file (*ask_made_up)(const struct made_up_question *question);
};

/* Looks the private places up, so the caller must still see the host. */
int hide_policy_parse(struct hide_policy *policy, const char *const *words, struct err *err);

/* Whether a file is a private place, by whatever path it was reached. */
bool hide_policy_is_private_file(const struct hide_policy *policy, dev_t device, ino_t inode);
/* Whether name in dir is one, or lies in one. */
bool hide_policy_is_private_path(const struct hide_policy *policy, const char *dir,
				 const char *name);

/* Whether name in dir is the wanted path, or leads to it. */
bool hide_policy_wants(const struct hide_policy *policy, const char *dir, const char *name);

void hide_policy_free(struct hide_policy *policy);
