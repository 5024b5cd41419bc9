/*
 * Tells keys from the rest of what a terminal sends: escape sequences, replies, pasted text and
 * anything beyond ASCII give no key. Does no I/O.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define KEY_NONE 0
#define KEY_INTERRUPT 0x03
#define KEY_END_OF_INPUT 0x04
#define KEY_ENTER '\r'
#define KEY_SUSPEND 0x1a

/* A zeroed struct is ready for use. */
struct keyboard {
	enum {
		KEYBOARD_PLAIN,
		KEYBOARD_ESCAPE,
		KEYBOARD_SEQUENCE, /* up to a final letter */
		KEYBOARD_STRING,   /* up to BEL or ESC \ */
	} state;
	char parameters[4]; /* the start of a sequence's */
	size_t len;
	bool pasting;
};

/*
 * Returns the key that byte stands for, or KEY_NONE. after_pause says that the byte came long after
 * the previous byte, which tells Esc followed by a key from Alt with that key.
 */
int keyboard_feed(struct keyboard *keyboard, unsigned char byte, bool after_pause);
