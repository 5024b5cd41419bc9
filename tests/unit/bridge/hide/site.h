/* A scratch folder that is also HOME, with real git. */
#pragma once

#include "tests/unit/support/test.h"

#include "bridge/hide/hidden_paths.h"

#define site_test(name) cmocka_unit_test_setup_teardown(name, site_enter, scratch_leave)

int site_enter(void **state);

/* Runs a script that must succeed. */
void site_run(const char *script);

/* Checks the paths that are hidden in a share: breadth first, with spaces between them. */
#define assert_hidden(share, expected, ...)                                                        \
	site_check(share, expected, (const char *const[]){ __VA_ARGS__ __VA_OPT__(, ) NULL })
void site_check(const char *share, const char *expected, const char *const *words);
