/*
 * The escape sequences that a guest may send to the user's terminal. Each is written afresh from
 * what was understood of it, in the form that all terminals read alike. Trusts no token.
 */
#pragma once

#include "bridge/terminal/colours.h"

/* A sequence with more numbers is dropped. A larger number is lowered, and a longer title cut. */
#define ALLOWLIST_NUMBERS_MAX 32
#define ALLOWLIST_NUMBER_MAX 32767U
#define ALLOWLIST_TITLE_MAX 256

struct allowlist {
	/*
	 * The guest reads this terminal's input, so it may ask questions, choose how keys and the
	 * mouse are reported, and set the palette and title. Otherwise it may only draw: answers
	 * would go to the user's shell, and another keyboard protocol would disable Ctrl-C.
	 */
	bool interactive;
	/* The terminal is not in UTF-8, and would take parts of characters for C1 controls. */
	bool ascii_only;

	/*
	 * The colours that the guest has set. It may not ask for them, or the terminal would type
	 * text of its choosing.
	 */
	bool colour_chosen[PALETTE_COLOURS];
};

/* Appends what is allowed of a token other than text, which may be nothing. */
void allowlist_write(struct allowlist *allowlist, const struct vt_token *token, struct buf *out);
