/*
 * The limits on a guest that the user can adjust. A task keeps its changes as a list of NAME=VALUE.
 * Its supervisor puts that list in the environment, where every worker and each of git's hooks
 * finds it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/err.h"
#include "common/base/strv.h"
#include "common/text/units.h"

enum limit {
	LIMIT_PUSH_SIZE,
	LIMIT_INFLATED_SIZE,
	LIMIT_FILE_SIZE,
	LIMIT_OBJECTS,
	LIMIT_TREE_ENTRIES,
	LIMIT_TREE_DEPTH,
	LIMIT_TREE_PATHS,
	LIMIT_BRANCHES,
	LIMIT_STORAGE,
	LIMIT_STREAMS,
	LIMIT_REQUEST_RATE,
	LIMIT_OPEN_FILES,
	LIMIT_LOG_SIZE,
	LIMIT_COPY_SIZE,
	LIMIT_COPY_FILES,
	LIMIT_COUNT,
};

struct limit_kind {
	const char *name;
	bool is_size; /* otherwise it is a count */
	uint64_t standard;
	uint64_t min;
	uint64_t max;
	const char *excess; /* for the error: what the guest has done if it is past the limit */
};

extern const struct limit_kind limit_kinds[LIMIT_COUNT];

/* A value of that limit, as the user would write it. */
struct short_text limit_format(enum limit limit, uint64_t value);

/* Checks spec, NAME=VALUE, and adds it to list, replacing any earlier value for NAME. */
int limits_set(struct strv *list, const char *spec, struct err *err);

/* Makes list the limits of this process, and of those that inherit its environment. */
void limits_adopt(const struct strv *list);

/*
 * The environment entry that gives our limits to a child whose environment is cleared. The caller
 * frees it.
 */
char *limits_variable(void);

/* The same, for the limits in list. */
char *limits_variable_for(const struct strv *list);

uint64_t limit_get(enum limit limit);

/* The limit for a task with this list, whatever this process has adopted. */
uint64_t limit_in(const struct strv *list, enum limit limit);

/* Says, in one line, that the guest is past a limit and how to raise it. */
void limit_describe(enum limit limit, struct err *err);
#define limit_refuse(limit, err) (limit_describe(limit, err), err_failure())

/*
 * For a worker whose protocol cannot tell the guest why it was refused. limit_report() writes the
 * limit's number to fd as one byte, if there is room, so that the supervisor can tell the user. fd
 * must not block. Until it is set, nothing is reported.
 */
void limits_report_to(int fd);
void limit_report(enum limit limit);
