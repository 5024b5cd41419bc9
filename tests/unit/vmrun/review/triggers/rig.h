/*
 * Scans of drafts that real git makes from short lists, inside a scratch_test(). The checkout is
 * the folder "checkout", and the user's settings are in "config".
 *
 * A file is "PATH=CONTENT", or "PATH" with its path as its content. Before the path, "*" makes an
 * executable, "@" a symlink, "%" a submodule and "-" a deletion. In content, "\1" stands for NUL.
 */
#pragma once

#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "vmrun/review/triggers/triggers.h"

#define RIG_FILES_MAX 12

struct example {
	const char *base[RIG_FILES_MAX];
	const char *draft[RIG_FILES_MAX];
	const char *found; /* "PATH: TRIGGER (REASON)\n" for each finding */
};

/* Makes the checkout, and sets *state as scratch_enter() does. */
int rig_enter(void **state);
#define rig_test(name) cmocka_unit_test_setup_teardown(name, rig_enter, scratch_leave)

/* Makes the branches base and draft. */
void rig_commit(const char *const *base, const char *const *draft);

/* Scans between two trees. Returns the findings as above until the next call, or NULL. */
const char *rig_scan(const char *base, const char *tip, bool with_checkout);

void rig_check(const struct example *examples, size_t len);
#define check_examples(examples) rig_check(examples, ARRAY_LEN(examples))
