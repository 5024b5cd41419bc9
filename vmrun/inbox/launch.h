/*
 * How the supervisor starts vmrun-inbox, once for each git connection from the guest:
 *
 *   vmrun-inbox fetch|push STATE_DIR PROJECT_ID TASK SCRATCH_DIR
 *
 * It makes the connection's inbox in a new folder under SCRATCH_DIR and removes it afterwards.
 * Standard output is the task's event log, open for appending: one line of JSON for each push, in
 * one write. Standard error is the supervisor's log.
 */
#pragma once

#define INBOX_STREAM_FD 3 /* the guest's connection */
