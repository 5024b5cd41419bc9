/* The guest's serial console, kept in a bounded log. */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

/* Listens where QEMU will connect. */
int console_open(struct supervisor *sup, struct err *err);

/* The line in which the kernel or vmrun-guest gave up, or NULL. The caller frees it. */
char *console_fatal_line(struct supervisor *sup);

/* Sends a short text as console input. It is dropped if the guest is not reading. */
void console_type(struct supervisor *sup, const char *text);
