/*
 * Serves one git connection from a guest. This process can write the bare clone, so it parses no
 * git protocol and no guest object: a sandboxed worker does, and asks it to publish.
 */
#pragma once

#include "vmrun/vm/inbox/service.h"

/* Long, because an emulated guest says nothing while it compresses a large push. */
#define SERVE_IDLE_TIMEOUT_MS (15 * 60 * 1000)

/* Returns 0 if the conversation came to its end, even if that was a refusal. */
int serve(const struct client *client, const char *scratch_dir, int stream, int idle_ms,
	  struct err *err);
