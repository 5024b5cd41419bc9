/* A task's event log: one JSON object to a line, each with "time" and "event". */
#pragma once

#include <jansson.h>

#include "vmrun/state/store/log.h"
#include "vmrun/state/store/task.h"

/* Opens the log in a task's or a VM's folder, whose lock the caller holds. */
int events_open(struct log *log, const char *dir, struct err *err);

/* A new JSON value: the time as RFC 3339, in UTC. Null for 0, which records use for "not yet". */
json_t *events_time(uint64_t seconds);

/* Appends an event in one write, so that several processes can share fd. Takes over details. */
void events_write(int fd, const char *name, json_t *details);

/* events_write(), after log_trim(). Only the process that opened the log may trim it. */
void events_log(struct log *log, const char *name, json_t *details);

void events_write_boot(int fd, const struct task *task);
void events_write_end(int fd, const struct task *task);
