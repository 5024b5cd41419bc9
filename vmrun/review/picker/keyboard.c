#include "vmrun/review/picker/keyboard.h"

#include <string.h>

#define BEL 0x07
#define ESC 0x1b

static void begin(struct keyboard *keyboard, unsigned char byte)
{
	keyboard->len = 0;
	if (byte == '[' || byte == 'O')
		keyboard->state = KEYBOARD_SEQUENCE;
	else if (byte && strchr("]P_^X", byte))
		keyboard->state = KEYBOARD_STRING;
	else
		keyboard->state = KEYBOARD_PLAIN;
}

static bool has_parameters(const struct keyboard *keyboard, const char *text)
{
	return keyboard->len == strlen(text) &&
	       memcmp(keyboard->parameters, text, keyboard->len) == 0;
}

static void continue_sequence(struct keyboard *keyboard, unsigned char byte)
{
	/* The Linux console's function keys are ESC [ [ and a letter. */
	if (byte < '@' || (byte == '[' && keyboard->len == 0)) {
		if (keyboard->len < sizeof(keyboard->parameters))
			keyboard->parameters[keyboard->len++] = (char)byte;
		return;
	}
	if (byte == '~' && has_parameters(keyboard, "200"))
		keyboard->pasting = true;
	if (byte == '~' && has_parameters(keyboard, "201"))
		keyboard->pasting = false;
	keyboard->state = KEYBOARD_PLAIN;
}

int keyboard_feed(struct keyboard *keyboard, unsigned char byte, bool after_pause)
{
	bool may_open = byte == '[' || byte == 'O';

	/* There is a way out even of a paste that never ends. */
	if (byte == KEY_INTERRUPT) {
		*keyboard = (struct keyboard){ 0 };
		return KEY_INTERRUPT;
	}
	if (byte == ESC) {
		keyboard->state = KEYBOARD_ESCAPE;
		return KEY_NONE;
	}
	/* A pause does not end a sequence, since a slow link can cut an arrow key anywhere. */
	if (after_pause && keyboard->state != KEYBOARD_SEQUENCE && !may_open)
		keyboard->state = KEYBOARD_PLAIN;

	switch (keyboard->state) {
	case KEYBOARD_ESCAPE:
		begin(keyboard, byte);
		return KEY_NONE;
	case KEYBOARD_SEQUENCE:
		continue_sequence(keyboard, byte);
		return KEY_NONE;
	case KEYBOARD_STRING:
		if (byte == BEL)
			keyboard->state = KEYBOARD_PLAIN;
		return KEY_NONE;
	case KEYBOARD_PLAIN:
		break;
	}
	if (keyboard->pasting || byte > '~')
		return KEY_NONE;
	return byte == '\n' ? KEY_ENTER : byte;
}
