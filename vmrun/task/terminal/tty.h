/* Our own terminal. */
#pragma once

#include <stdbool.h>
#include <termios.h>

#include "common/wire/msg.h"

/* True if standard input is a terminal that is ours to use: not while we run in the background. */
bool tty_has_input(void);
/* True if standard output is a terminal too. */
bool tty_is_interactive(void);

/* Adds rows and cols. */
void tty_add_size(struct msg *msg);

struct tty_settings {
	bool saved;
	struct termios termios;
};

/* Passes every key through as it is, until tty_restore(). */
int tty_make_raw(struct tty_settings *previous, struct err *err);
void tty_restore(struct tty_settings *previous);
