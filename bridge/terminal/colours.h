/* The colours and styles that a program has chosen. Zeroed structs stand for the defaults. */
#pragma once

#include "bridge/terminal/vt.h"
#include "common/base/buf.h"

/* The longest way to name one: "rgb:ffff/ffff/ffff", "38:2::255:255:255". */
#define COLOUR_TEXT_MAX 24

/* The attributes that new text gets, as set by SGR (CSI m). */
struct pen {
	/* For each property, such as slant or background, the parameters that set it. */
	char settings[12][COLOUR_TEXT_MAX];
};

/* Takes the body of CSI m. */
void pen_apply(struct pen *pen, struct cursor body);
bool pen_is_default(const struct pen *pen);
/* Appends what turns any pen into this one. */
void pen_write(const struct pen *pen, struct buf *out);

#define PALETTE_INDEXED 256
#define PALETTE_NAMED 3
#define PALETTE_COLOURS (PALETTE_INDEXED + PALETTE_NAMED)

enum {
	OSC_LAST_TITLE = 2,
	OSC_SET_INDEXED = 4,
	OSC_SET_TEXT = 10, /* background and cursor follow */
	OSC_RESET_INDEXED = 104,
	OSC_RESET_TEXT = 110,
};

/* What the colours look like: the indexed ones, then those of text, background and cursor. */
struct palette {
	char colours[PALETTE_COLOURS][COLOUR_TEXT_MAX];
};

/* Takes the body of any OSC. */
void palette_apply(struct palette *palette, struct cursor body);
/* Appends what leads from the default palette to this one or, with undo, back. */
void palette_write(const struct palette *palette, bool undo, struct buf *out);
