/* The guest's serial console, kept in a bounded log. */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

/* Listens where QEMU will connect. */
int console_open(struct supervisor *sup, struct err *err);

int console_move_log(struct supervisor *sup, const char *dir, struct err *err);

/* The line in which the kernel or our guest program gave up, if any. The caller frees it. */
char *console_last_words(struct supervisor *sup);

/* Types a short text, if the guest will take it. */
void console_type(struct supervisor *sup, const char *text);
