#include "vmrun/task/terminal/detach_key.h"

#include "bridge/terminal/vt.h"

#define ESC '\x1b'
#define CTRL_BRACKET '\x1d'
#define CSI_LEN 2

/* From the kitty keyboard protocol and xterm's modifyOtherKeys. */
enum {
	MODIFIER_CTRL = 4,
	MODIFIER_LOCKS = 64 | 128,
	EVENT_PRESS = 1,
	EVENT_RELEASE = 3,
	CODE_OTHER_KEY = 27,
	CODE_PASTE_START = 200,
	CODE_PASTE_END = 201,
	CODE_ASCII_MAX = 127,
	CODE_FIRST_LOCK = 57358,
	CODE_LAST_LOCK = 57360,
	CODE_FIRST_MODIFIER = 57441,
	CODE_LAST_MODIFIER = 57454,
};

enum key {
	KEY_OTHER,
	KEY_PREFIX,
	KEY_PREFIX_RELEASE,
	KEY_DETACH,
	KEY_NONE, /* a release, a modifier, the mouse, or the terminal's answer to a question */
	KEY_PASTE_START,
	KEY_PASTE_END,
};

static enum key classify_key(unsigned code, unsigned modifiers_plus_one, unsigned event)
{
	unsigned modifiers = (modifiers_plus_one - 1) & ~(unsigned)MODIFIER_LOCKS;

	if (event == EVENT_RELEASE)
		return code == ']' ? KEY_PREFIX_RELEASE : KEY_NONE;
	if ((code >= CODE_FIRST_MODIFIER && code <= CODE_LAST_MODIFIER) ||
	    (code >= CODE_FIRST_LOCK && code <= CODE_LAST_LOCK))
		return KEY_NONE;
	if (code == ']' && modifiers == MODIFIER_CTRL)
		return KEY_PREFIX;
	return code == 'd' && modifiers == 0 ? KEY_DETACH : KEY_OTHER;
}

/* body is code:shifted:base;modifiers:event;text, or 27;modifiers;code. */
static enum key classify_sequence(struct cursor body, char final)
{
	struct cursor codes = { 0 }, state = { 0 };
	unsigned code, base, modifiers, event;

	if (body.left == 0 ? final == 'I' || final == 'O' : body.at[0] >= '<')
		return KEY_NONE;
	cursor_field(&body, ';', &codes);
	cursor_field(&body, ';', &state);
	code = vt_number(&codes, ':', 0);
	vt_number(&codes, ':', 0);
	base = vt_number(&codes, ':', code);
	modifiers = vt_number(&state, ':', 1);
	event = vt_number(&state, ':', EVENT_PRESS);

	/* On a layout that is not Latin, a key counts as the one in its place on a US keyboard. */
	if (final == 'u')
		return classify_key(code > CODE_ASCII_MAX ? base : code, modifiers, event);
	if (final == '~' && code == CODE_OTHER_KEY)
		return classify_key(vt_number(&body, ';', 0), modifiers, event);
	if (final == '~' && (code == CODE_PASTE_START || code == CODE_PASTE_END))
		return code == CODE_PASTE_START ? KEY_PASTE_START : KEY_PASTE_END;
	return final == 'R' || event == EVENT_RELEASE ? KEY_NONE : KEY_OTHER;
}

static void pass_held(struct key_scanner *keys, struct buf *out)
{
	buf_append(out, keys->held, keys->held_len);
	keys->held_len = 0;
}

static void pass_sequence(struct key_scanner *keys, struct buf *out)
{
	buf_append(out, keys->sequence + keys->passed, keys->len - keys->passed);
	keys->passed = keys->len;
}

static void hold_sequence(struct key_scanner *keys)
{
	if (keys->passed > 0 || keys->held_len + keys->len > sizeof(keys->held))
		return;
	memcpy(keys->held + keys->held_len, keys->sequence, keys->len);
	keys->held_len += keys->len;
	keys->passed = keys->len;
}

/* Acts on the whole key in keys->sequence. Returns true to detach. */
static bool finish(struct key_scanner *keys, enum key key, struct buf *out)
{
	bool detach = keys->armed && key == KEY_DETACH;

	if (key == KEY_PASTE_START || key == KEY_PASTE_END)
		keys->pasting = key == KEY_PASTE_START;
	if (keys->pasting)
		key = KEY_OTHER;

	if (detach || (keys->armed && key == KEY_PREFIX)) {
		/* Swallow the key, unless the program already has the start of its sequence. */
		if (keys->passed == 0 && (detach || keys->held_len == 0))
			keys->passed = keys->len;
		keys->held_len = 0;
		keys->armed = false;
	} else if (key == KEY_PREFIX || (key == KEY_PREFIX_RELEASE && keys->held_len > 0)) {
		hold_sequence(keys);
		keys->armed = true;
	} else if (key != KEY_NONE && key != KEY_PREFIX_RELEASE) {
		pass_held(keys, out);
		keys->armed = false;
	}
	pass_sequence(keys, out);
	keys->len = keys->passed = 0;
	return detach;
}

static bool continues_sequence(const struct key_scanner *keys, char byte)
{
	if (keys->len == DETACH_KEY_SEQUENCE_MAX)
		return false;
	return keys->len == 1 ? byte == '[' : byte >= ' ' && byte <= '~';
}

static bool take_byte(struct key_scanner *keys, char byte, struct buf *out)
{
	if (keys->len > 0 && !continues_sequence(keys, byte))
		finish(keys, KEY_OTHER, out);
	keys->sequence[keys->len++] = byte;
	if (keys->len == 1 && byte == CTRL_BRACKET)
		return finish(keys, KEY_PREFIX, out);
	if (keys->len == 1 && byte != ESC)
		return finish(keys, byte == 'd' ? KEY_DETACH : KEY_OTHER, out);
	if (keys->len > CSI_LEN && byte >= '@') {
		struct cursor body = cursor_over(keys->sequence + CSI_LEN, keys->len - CSI_LEN - 1);

		return finish(keys, classify_sequence(body, byte), out);
	}
	return false;
}

bool detach_key_scan(struct key_scanner *keys, const char *data, size_t len, struct buf *out)
{
	for (size_t i = 0; i < len; i++)
		if (take_byte(keys, data[i], out))
			return true;
	if (keys->len > 0 && (keys->len <= CSI_LEN || keys->passed > 0)) {
		pass_held(keys, out);
		pass_sequence(keys, out);
	}
	return false;
}
