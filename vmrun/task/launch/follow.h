/*
 * Stays with a task's command until it ends, and turns the ending into a message and an exit
 * status.
 */
#pragma once

#include "vmrun/task/client/control.h"
#include "vmrun/task/terminal/session.h"

/*
 * Relays the session that control has joined. Returns the exit status, or -1. Unless shown_all is
 * NULL, sets it to whether all output since the joining reached the user.
 */
int follow_session(struct control *control, const char *task, enum session_mode mode,
		   bool *shown_all, struct err *err);

/* Waits for the VM to end. Returns the command's exit status, or -1. */
int follow_to_end(struct control *control, const char *task, struct err *err);

/* Asks the VM to end, and waits. Returns 0 once it has ended, even by a crash. */
int follow_stop(struct control *control, const char *task, struct err *err);

/* After a VM has ended: fails, with the next step, if it crashed or could not save. */
int follow_check_end(const struct control *control, const char *task, struct err *err);

/* Sets the error for a task whose VM failed. Returns -1. */
int follow_crashed(const char *task, const char *why, struct err *err);

/* Names the files that a save left out. Does nothing if left_behind is NULL. */
void follow_say_left_behind(const char *task, const char *left_behind);

/* Sets the error for a task whose work is only on its disk. Returns -1. */
int follow_save_failed(const char *task, const char *why, struct err *err);
