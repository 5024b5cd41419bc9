/* What a connection is for, and how the refs that a guest sees map to those in the bare clone. */
#pragma once

#include "vmrun/state/project/refs.h"

struct service {
	const char *name;
	const char *git_command;
	/*
	 * Decides whether the service may change a branch, whose name is valid. NULL for a fetch.
	 */
	int (*check_branch)(const char *branch, struct err *err);
	/* Only this service sees and writes the saves. Their journal keeps its old tips. */
	bool saves;
	/*
	 * Its branches stand for the tips that pushes replaced on the machine that runs the task.
	 * They can be added, and never changed.
	 */
	bool replaced_tips;
};

/* One connection: which task it is from, and what for. */
struct client {
	const struct service *service;
	const struct project *project;
	const char *task;
};

/* NULL if there is no such service. */
const struct service *service_find(const char *name);

/* Appends the task's refs, under the full names that the guest sees. */
int client_read_refs(const struct client *client, struct ref_list *out, struct err *err);

/*
 * Adds to the task's refs those of the user's that the service shows. Only a fetch sees the
 * branches, so a push to such a name makes a branch of the task's own.
 */
int client_add_offered_refs(const struct client *client, struct ref_list *refs, struct err *err);

/*
 * Syncs the refs that the client may change. An earlier inbox may have been killed before it synced
 * a ref. The guest's git would see the ref listed and say "up to date", which promises that it is
 * safe.
 */
int client_sync_refs(const struct client *client, struct err *err);

/* Not for a fetch, which has no check_branch. */
bool client_may_change(const struct client *client, const char *ref);

/* The bare clone's name for a ref that ref_name_check() has passed. The caller frees it. */
char *client_ref_in_clone(const struct client *client, const char *ref);
