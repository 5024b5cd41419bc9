/*
 * The lasting changes that a program's output has made to a terminal, so that they can be undone,
 * or made again on another. Trusts nothing, and does no I/O. A zeroed struct is a fresh terminal.
 */
#pragma once

#include "bridge/terminal/colours.h"

#define MODES_KEYBOARD_DEPTH_MAX 16

/* The kitty keyboard protocol's stack. flags[depth] is in force. */
struct keyboard_stack {
	unsigned depth;
	unsigned flags[MODES_KEYBOARD_DEPTH_MAX + 1];
};

struct modes {
	uint32_t switched;   /* a bit for each on-off mode that is not at its default */
	unsigned alternate;  /* the mode that chose the alternate screen, or 0 */
	unsigned other_keys; /* xterm's modifyOtherKeys */
	unsigned cursor_shape;
	unsigned region_top, region_bottom; /* 0 for the screen's edge */
	bool application_keypad;
	bool line_drawing; /* as the first character set */
	bool shifted_out;  /* to the second one */
	bool mid_line;     /* on the main screen */
	struct pen pen;
	struct palette palette;

	/* For the main screen, then the alternate one. */
	struct pen saved_pen[2];
	struct keyboard_stack keyboard[2];
};

void modes_apply(struct modes *modes, const struct vt_token *token);
/* Applies every token that data completes. */
void modes_feed(struct modes *modes, struct vt_parser *parser, const void *data, size_t len);

/* Appends what undoes them: nothing, if none is set. */
void modes_write_reset(const struct modes *modes, struct buf *out);
/* Appends what lets the whole screen scroll, without moving the cursor. */
void modes_write_region_reset(struct buf *out);

/* True for a private mode that some terminals answer, when it is set, as if it were a question. */
bool modes_is_report(unsigned number);

/* These append what sets the modes on a fresh terminal. The second does the report modes. */
void modes_write(const struct modes *modes, struct buf *out);
void modes_write_reports(const struct modes *modes, struct buf *out);
