/*
 * Splits what a program writes to a terminal into text and escape sequences, however it arrives in
 * pieces. Trusts nothing, does no I/O and allocates nothing. The terminal is taken to be in UTF-8
 * mode, so bytes above 127 are text, never controls.
 */
#pragma once

#include "common/base/cursor.h"

#define VT_ESC "\x1b"
#define VT_CSI VT_ESC "["
#define VT_OSC VT_ESC "]"
#define VT_ST VT_ESC "\\"

/* Room for a title or a palette. Of a longer sequence, such as an image, only this much is kept. */
#define VT_SEQUENCE_MAX 4096
#define VT_NUMBER_MAX 9999999U

enum vt_kind {
	VT_TEXT,    /* with any control characters but ESC */
	VT_ESCAPE,  /* ESC intermediate final */
	VT_CONTROL, /* ESC [ marker body intermediate final */
	VT_STRING,  /* ESC marker body, then ST or BEL: OSC, DCS, APC, PM, SOS or ESC k */
	VT_INVALID, /* cancelled, malformed or too long */
};

/* Absent parts are 0 or empty. The cursors hold until the parser or its input changes. */
struct vt_token {
	enum vt_kind kind;
	struct cursor bytes;
	char marker;
	struct cursor body;
	char intermediate;
	char final;
};

/* A zeroed struct is ready for use, and a copy carries on from the same place. */
struct vt_parser {
	enum {
		VT_IN_TEXT,
		VT_IN_ESCAPE,
		VT_IN_CONTROL,
		VT_IN_STRING,
		VT_IN_STRING_END, /* after an ESC, which is not in sequence[] yet */
	} state;
	bool too_long;
	size_t len;
	char sequence[VT_SEQUENCE_MAX];
};

/* Takes the next token from in. Returns false once all of in is taken without completing one. */
bool vt_next(struct vt_parser *parser, struct cursor *in, struct vt_token *token);

/* Takes the next field as the number that it starts with, at most VT_NUMBER_MAX, or fallback. */
unsigned vt_number(struct cursor *in, char separator, unsigned fallback);
