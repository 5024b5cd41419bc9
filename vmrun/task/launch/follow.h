/* Stays with a task's command, and turns how it ended into words and an exit status. */
#pragma once

#include "vmrun/task/client/control.h"
#include "vmrun/task/terminal/session.h"

/*
 * For a connection that has joined the session. Returns the exit status, or -1. Sets *shown_all,
 * unless that is NULL, if the user has had all output from then on.
 */
int follow_session(struct control *control, const char *task, enum session_mode mode,
		   bool *shown_all, struct err *err);

/* Waits for the VM to end. Returns the command's exit status, or -1. */
int follow_to_end(struct control *control, const char *task, struct err *err);

/* Asks the VM to end, and waits. Returns 0 once it has, however that went. */
int follow_stop(struct control *control, const char *task, struct err *err);

/* Once a VM has ended: fails, with the way on, if it crashed or could not save. */
int follow_check_end(const struct control *control, const char *task, struct err *err);

/* The error for a task whose VM failed. */
int follow_crashed(const char *task, const char *why, struct err *err);
