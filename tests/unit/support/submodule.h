/* A task whose checkout has the submodule "lib", which has the submodule "deep/inner". */
#pragma once

#include "tests/unit/support/draft.h"

/* Each of the three repositories has the file "f" with these lines, and the file "same". */
#define SUBMODULE_MIDDLE "2\n3\n4\n5\n6\n7\n8\n9\n"
#define SUBMODULE_LINES "1\n" SUBMODULE_MIDDLE "10\n"

/* Makes "checkout". Its submodules are checked out, and have no upstream. */
void test_submodules_make(void);

/* As a save does: the guest's index gets the files of the submodule in place of its pointer. */
void test_submodule_flatten(const char *path);

/* Points the guest's "lib" at a new commit with this content in "f", which the host lacks. */
const char *test_submodule_commit(const char *content);
/* Saves that commit as t/saved/submodules/lib, and opens task->draft at t/latest again. */
void test_submodule_push(struct test_task *task, const char *commit);
