/* What a connection is for, and how the refs that a guest sees map to those in the bare clone. */
#pragma once

#include "vmrun/state/project/refs.h"

struct service {
	const char *name;
	const char *git_command;
	/* Decides which well-named branches it may change. NULL if it changes nothing. */
	int (*check_branch)(const char *branch, struct err *err);
	/* It alone sees and writes the saves, whose journal takes the place of replaced tips. */
	bool saves;
};

/* Whom a connection serves. */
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
 * Returns once the refs that it may change are on disk. Git takes one that is listed for one that
 * is safe, and reports "up to date", yet an inbox may have been killed before it could sync.
 */
int client_sync_refs(const struct client *client, struct err *err);

/* For a client that may change some. */
bool client_may_change(const struct client *client, const char *ref);

/* The bare clone's name for a ref that ref_name_check() has passed. The caller frees it. */
char *client_ref_in_clone(const struct client *client, const char *ref);
