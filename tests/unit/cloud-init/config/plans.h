/* Plans as text, for tests to compare. */
#pragma once

#include "cloud-init/config/userdata.h"
#include "tests/unit/support/test.h"

/*
 * One line for each step, "kind field=value ...", with its content decoded, and first any upgrade
 * and packages. Titles and fields that are 0 are left out. Valid until the next call.
 */
const char *plan_of_bytes(const void *data, size_t len);
const char *plan_of(const char *text);

/* The first title of the plan that was made last. */
const char *plan_title(void);

/* Parses text as the file "f". */
int plan_try(const char *text);

#define CONFIG "#cloud-config\n"
#define assert_plan(yaml, expected) assert_string_equal(plan_of(CONFIG yaml), expected)
#define assert_plan_has(yaml, part) assert_contains(plan_of(CONFIG yaml), part)
#define assert_refused(yaml, part) assert_fails(plan_try(CONFIG yaml), part)
