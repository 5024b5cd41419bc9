/* Shows a program's recent output again, on another terminal. Trusts none of it. */
#pragma once

#include "bridge/terminal/modes.h"

/*
 * parser and modes are as the earlier output left them. Appends what sets those modes and draws
 * recent, asks the terminal nothing, and leaves it ready for the output that follows.
 */
void replay_write(struct vt_parser parser, struct modes modes, struct cursor recent,
		  struct buf *text);
