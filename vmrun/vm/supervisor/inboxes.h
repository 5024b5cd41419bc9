/* Gives each git connection from the guest a vmrun-inbox process, a few at a time. Saves wait in a
 * line of their own. */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

void inboxes_init(struct supervisor *sup);

/* Takes over stream. service must be a string literal. */
void inboxes_serve(struct supervisor *sup, const char *service, int stream);
