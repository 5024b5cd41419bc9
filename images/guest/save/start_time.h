/*
 * The time at which the task itself started. Older files came with the image or from user-data, and
 * are not work.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Records the present time. Returns once any change to a file will count as later. */
void start_time_mark(const char *path);

/* A disk with no mark gives 1970, so that all of it counts as work. */
struct timespec start_time_read(const char *path);

/* Whether the file changed after start. Goes by its ctime, which no program can set. */
bool start_time_precedes(const struct timespec *start, const struct stat *file);
