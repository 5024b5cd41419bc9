/* Keeps the task's activity, from what the guest reports in the command's session. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* For a command that is about to start: the task is working. */
int reports_begin(struct supervisor *sup, struct err *err);

/* Takes a SESSION_REPORT. However many come, the file and the clients are updated once a second. */
void reports_take(struct supervisor *sup, const struct msg *report);

/* The user has given the agent more to do. */
void reports_resume_work(struct supervisor *sup);

/* The last words of an unattended agent that reports none are the end of its standard output. */
void reports_on_output(struct supervisor *sup, const struct msg *output);
void reports_on_exit(struct supervisor *sup);

/* Stores what is not yet on disk. */
void reports_flush(struct supervisor *sup);

/* If the task needs the user: how many times it has come to, since the boot. Otherwise 0. */
uint64_t reports_turn(const struct supervisor *sup);
