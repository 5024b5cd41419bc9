/* What every unit test includes: cmocka, and helpers for errors, scratch folders and randomness. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/err.h"

/* Where the calls under test put their error: assert_ok(file_sync(path, &test_err)). */
extern struct err test_err;

/* Asserts that a call returns 0 or more, and shows test_err if not. */
#define assert_ok(call) test_check_ok((call), #call, __FILE__, __LINE__)
/* Asserts that a call returns -1, with this text somewhere in test_err. */
#define assert_fails(call, text) test_check_fails((call), text, __FILE__, __LINE__)
#define assert_contains(text, part) test_check_contains(text, part, __FILE__, __LINE__)

void test_check_ok(long result, const char *call, const char *file, int line);
void test_check_fails(long result, const char *text, const char *file, int line);
void test_check_contains(const char *text, const char *part, const char *file, int line);

/* A test that runs inside an empty folder of its own. *state is that folder's absolute path. */
#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

int scratch_enter(void **state);
int scratch_leave(void **state);

/* Writes a file, and the folders that lead to it. */
void test_write(const char *path, const char *content);

/* The next number below bound in the sequence that *seed stands for. */
uint64_t test_random(uint64_t *seed, uint64_t bound);
