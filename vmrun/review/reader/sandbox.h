/*
 * The sandbox of a draft's reader. It holds the project's repositories and, for a pick, the
 * objects of the checkout and of earlier picks, all read-only.
 */
#pragma once

#include "common/sandbox/sandbox.h"
#include "vmrun/review/reader/reader.h"

/* Erases the environment and enters the sandbox. Only tests leave any of its protections out. */
int reader_enter_sandbox(const struct reader *reader, unsigned protections, struct err *err);

/* Opens the repositories at their paths inside the sandbox. */
int reader_open_repos(const struct reader *reader, struct reading *reading, struct err *err);
