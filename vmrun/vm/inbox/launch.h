/*
 * How the supervisor starts vmrun-inbox, once for each git connection from the guest. For a task on
 * another machine, vmrun starts it, and that machine is in the guest's place.
 *
 *   vmrun-inbox fetch|push|save|replaced STATE_DIR PROJECT_ID TASK SCRATCH_DIR
 *
 * It makes the connection's inbox in a new folder under SCRATCH_DIR and removes it afterwards.
 * Standard output is the task's event log, open for appending: one line of JSON for each push or
 * save, in one write. Standard error is the supervisor's log. Once the connection is closed it may
 * go on to merge the task's packs, and can be killed at any time.
 */
#pragma once

#define INBOX_STREAM_FD 3 /* the guest's connection */
