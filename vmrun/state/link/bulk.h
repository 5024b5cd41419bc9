/* Files on a link. Each is a run of LINK_DATA and then MSG_DONE, so one cut short is never whole.
 */
#pragma once

#include <sys/types.h>

#include "vmrun/state/link/protocol.h"

/* Sends the rest of file. The caller ends it, with MSG_DONE or MSG_FAILED. */
int bulk_send(int file, int sock, struct err *err);

/* Replaces *chunk with a file's next bytes. Returns their number, 0 at the file's end, or -1. */
ssize_t bulk_receive(int sock, const char *machine, struct msg *chunk, int timeout_ms,
		     struct err *err);
