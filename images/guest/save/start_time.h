/*
 * The moment at which a task's own doings begin. What is older came with the image or from
 * user-data, and is no work.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Makes it now. Returns once any change to a file will count as later. */
void start_time_mark(const char *path);

/* A disk with no mark gives 1970, so that all of it counts as work. */
struct timespec start_time_read(const char *path);

/* Goes by the change time, which no program can set. */
bool start_time_precedes(const struct timespec *start, const struct stat *file);
