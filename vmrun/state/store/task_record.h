/* A task's task.json. Unlike task_read(), this takes no lock and corrects nothing after a crash. */
#pragma once

#include <jansson.h>

#include "vmrun/state/store/task.h"

/* The members that are stored as they are, but for those of its VM. */
extern const struct field task_fields[];

/* Replaces *out. err->code is ENOENT if there is no record. */
int task_record_read(const char *state_dir, const char *name, struct task *out, struct err *err);

/* For the task's owner. Returns once the record is on disk. */
int task_record_write(const struct task *task, struct err *err);

/* A new value: the exit code, or null if there is none. */
json_t *task_record_exit_code(const struct task *task);

/* A new array with NAME=DIR for each share. */
json_t *task_record_shares(const struct task *task);
