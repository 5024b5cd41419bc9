/*
 * Starts a vmrun-inbox for each git connection from the guest, a few at a time. Saves have their
 * own queue, so that pushes and fetches cannot hold them up.
 */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

void inboxes_init(struct supervisor *sup);

/* Takes over stream. service must be a string literal. */
void inboxes_serve(struct supervisor *sup, const char *service, int stream);
