#include "bridge/terminal/allowlist.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/text/escape.h"

#define NUMBERS(...) ((const unsigned[]){ __VA_ARGS__, END })
#define END (ALLOWLIST_NUMBER_MAX + 1)

#define SCREEN_MODES 5, 6, 7, 12, 25, 47, 69, 1047, 1048, 1049, 2026, 2027
#define KEY_MODES 1, 66, 2004
#define MOUSE_MODES 9, 1000, 1002, 1003, 1005, 1006, 1007, 1015, 1016
#define REPORT_MODES 1004, 2031, 2048
#define PRIVATE_MODES SCREEN_MODES, KEY_MODES, MOUSE_MODES, REPORT_MODES

enum {
	INTERACTIVE = 1,
	LIST = 2,   /* each number stands alone, and is allowed or dropped alone */
	COLONS = 4, /* a number may have parts */
};

/* The first rule that fits a control sequence decides. */
static const struct rule {
	char marker, intermediate;
	const char *finals;
	unsigned count; /* of numbers, at most */
	unsigned traits;
	const unsigned *first; /* what the first may be, with 0 for none; NULL for anything */
} rules[] = {
	{ 0, 0, "m", ALLOWLIST_NUMBERS_MAX, COLONS, NULL }, /* colours and styles */
	{ 0, 0, "Hfrs", 2, 0, NULL },                       /* position, margins, saved cursor */
	{ 0, 0, "@ABCDEFGIJKLMPSTXZ`abdeg", 1, 0, NULL },   /* moving, erasing, scrolling, tabs */
	{ 0, 0, "u", 0, 0, NULL },                          /* back to the saved cursor */
	{ '?', 0, "JK", 1, 0, NULL },                       /* selective erasing */
	{ 0, ' ', "q", 1, 0, NULL },                        /* cursor shape */
	{ 0, '!', "p", 0, 0, NULL },                        /* soft reset */
	{ 0, 0, "hl", ALLOWLIST_NUMBERS_MAX, LIST, NUMBERS(4) }, /* insertion */
	{ '?', 0, "hl", ALLOWLIST_NUMBERS_MAX, LIST | INTERACTIVE, NUMBERS(PRIVATE_MODES) },
	{ '?', 0, "hl", ALLOWLIST_NUMBERS_MAX, LIST, NUMBERS(SCREEN_MODES) },

	/* The kitty keyboard protocol, and xterm's modifyOtherKeys. */
	{ '>', 0, "u", 1, INTERACTIVE, NULL },
	{ '<', 0, "u", 1, INTERACTIVE, NULL },
	{ '=', 0, "u", 2, INTERACTIVE, NULL },
	{ '?', 0, "u", 0, INTERACTIVE, NULL },
	{ '>', 0, "mn", 2, INTERACTIVE, NUMBERS(4) },
	{ '?', 0, "m", 1, INTERACTIVE, NUMBERS(4) },

	/* Questions that are answered with numbers, or with the terminal's make. */
	{ 0, 0, "c", 1, INTERACTIVE, NUMBERS(0) },
	{ '>', 0, "cq", 1, INTERACTIVE, NUMBERS(0) },
	{ 0, 0, "n", 1, INTERACTIVE, NUMBERS(5, 6) },     /* status, cursor */
	{ '?', 0, "n", 1, INTERACTIVE, NUMBERS(6, 996) }, /* cursor, dark or light */
	{ '?', '$', "p", 1, INTERACTIVE, NUMBERS(PRIVATE_MODES) },

	/* Of the window operations: asking for sizes, and saving and restoring the title. */
	{ 0, 0, "t", 3, INTERACTIVE, NUMBERS(14, 16, 18, 22, 23) },
};

static bool is_among(unsigned number, const unsigned *list)
{
	while (*list != END && *list != number)
		list++;
	return *list != END;
}

static size_t count_of(struct cursor text, char byte)
{
	size_t count = 0;

	for (size_t i = 0; i < text.left; i++)
		count += text.at[i] == byte;
	return count;
}

static const struct rule *find_rule(const struct allowlist *allowlist, const struct vt_token *token)
{
	for (const struct rule *rule = rules; rule < rules + ARRAY_LEN(rules); rule++)
		if (rule->marker == token->marker && rule->intermediate == token->intermediate &&
		    strchr(rule->finals, token->final) &&
		    (allowlist->interactive || !(rule->traits & INTERACTIVE)))
			return rule;
	return NULL;
}

static void write_byte(char byte, struct buf *out)
{
	if (byte)
		buf_append(out, &byte, 1);
}

static void write_number(unsigned number, struct buf *out)
{
	char digits[sizeof("4294967295")];
	size_t at = sizeof(digits);

	do
		digits[--at] = (char)('0' + number % 10);
	while (number /= 10);
	buf_append(out, digits + at, sizeof(digits) - at);
}

/* Without leading zeros, and too small to overflow into another number in the terminal. */
static void write_numbers(struct cursor body, struct buf *out)
{
	unsigned number = 0;
	bool any = false;
	char byte;

	while (cursor_copy(&body, &byte, 1)) {
		if (isdigit((unsigned char)byte)) {
			number = MIN(number * 10 + (byte - '0'), ALLOWLIST_NUMBER_MAX);
			any = true;
			continue;
		}
		if (any)
			write_number(number, out);
		write_byte(byte, out);
		number = 0;
		any = false;
	}
	if (any)
		write_number(number, out);
}

static void write_if_listed(const struct rule *rule, char final, struct cursor body,
			    struct buf *out)
{
	struct cursor rest = body;

	if (rule->first && !is_among(vt_number(&rest, ';', 0), rule->first))
		return;
	buf_puts(out, VT_CSI);
	write_byte(rule->marker, out);
	write_numbers(body, out);
	write_byte(rule->intermediate, out);
	write_byte(final, out);
}

static void write_control(const struct allowlist *allowlist, const struct vt_token *token,
			  struct buf *out)
{
	const struct rule *rule = find_rule(allowlist, token);
	struct cursor body = token->body, field;
	size_t colons = count_of(body, ':');
	size_t count = (body.left > 0) + count_of(body, ';') + colons;

	if (!rule || count > rule->count || (colons > 0 && !(rule->traits & COLONS)))
		return;
	if (!(rule->traits & LIST))
		write_if_listed(rule, token->final, body, out);
	while ((rule->traits & LIST) && cursor_field(&body, ';', &field))
		write_if_listed(rule, token->final, field, out);
}

static void write_escape(const struct allowlist *allowlist, const struct vt_token *token,
			 struct buf *out)
{
	const char *finals = "";

	if (token->intermediate == '(' || token->intermediate == ')')
		finals = "0B"; /* line drawing, ASCII */
	else if (!token->intermediate)
		finals = allowlist->interactive ? "78DEHMc=>" : "78DEHM";
	if (!strchr(finals, token->final))
		return;
	buf_puts(out, VT_ESC);
	write_byte(token->intermediate, out);
	write_byte(token->final, out);
}

/* Some terminals read a string byte by byte, and find C1 controls inside characters. */
static bool is_safe_in_string(const struct allowlist *allowlist, struct cursor character)
{
	for (size_t i = 0; i < character.left; i++) {
		unsigned char byte = character.at[i];

		if (byte < ' ' || (byte > '~' && (byte < 0xa0 || allowlist->ascii_only)))
			return false;
	}
	return true;
}

static void write_title(const struct allowlist *allowlist, unsigned code, struct cursor text,
			const char *end, struct buf *out)
{
	size_t room = ALLOWLIST_TITLE_MAX;
	struct cursor character;

	buf_printf(out, VT_OSC "%u;", code);
	for (;;) {
		uint32_t code_point;
		size_t len = utf8_decode(text.at, text.left, &code_point);

		if (len > room || !cursor_bytes(&text, MAX(len, 1), &character))
			break;
		if (len > 0 && is_safe_in_string(allowlist, character)) {
			buf_append(out, character.at, len);
			room -= len;
		}
	}
	buf_puts(out, end);
}

/* Such as "red", "#ff0000" or "rgb:ff/00/00". */
static bool is_colour(struct cursor text)
{
	for (size_t i = 0; i < text.left; i++) {
		unsigned char byte = text.at[i];

		if (!isascii(byte) || !(isalnum(byte) || byte == '#' || byte == ':' || byte == '/'))
			return false;
	}
	return text.left > 0 && text.left < COLOUR_TEXT_MAX;
}

/* Sets or asks for one colour of a palette. */
static void write_colour(struct allowlist *allowlist, unsigned index, struct cursor text,
			 const char *end, struct buf *out)
{
	if (is_colour(text))
		allowlist->colour_chosen[index] = true;
	else if (text.left != 1 || text.at[0] != '?' || allowlist->colour_chosen[index])
		return;
	if (index < PALETTE_INDEXED)
		buf_printf(out, VT_OSC "%d;%u", OSC_SET_INDEXED, index);
	else
		buf_printf(out, VT_OSC "%u", OSC_SET_TEXT + index - PALETTE_INDEXED);
	buf_printf(out, ";%.*s%s", (int)text.left, text.at, end);
}

static void write_palette(struct allowlist *allowlist, unsigned code, struct cursor body,
			  const char *end, struct buf *out)
{
	struct cursor text;

	if (code == OSC_SET_INDEXED || (code == OSC_RESET_INDEXED && body.left > 0)) {
		while (body.left > 0) {
			unsigned index = vt_number(&body, ';', PALETTE_INDEXED);

			if (code == OSC_RESET_INDEXED && index < PALETTE_INDEXED)
				buf_printf(out, VT_OSC "%u;%u%s", code, index, end);
			if (code == OSC_SET_INDEXED && cursor_field(&body, ';', &text) &&
			    index < PALETTE_INDEXED)
				write_colour(allowlist, index, text, end, out);
		}
	} else if (code == OSC_RESET_INDEXED ||
		   (code >= OSC_RESET_TEXT && code < OSC_RESET_TEXT + PALETTE_NAMED)) {
		buf_printf(out, VT_OSC "%u%s", code, end);
	} else if (code >= OSC_SET_TEXT) {
		for (; code < OSC_SET_TEXT + PALETTE_NAMED && cursor_field(&body, ';', &text);
		     code++)
			write_colour(allowlist, PALETTE_INDEXED + code - OSC_SET_TEXT, text, end,
				     out);
	}
}

static void write_command(struct allowlist *allowlist, const struct vt_token *token,
			  struct buf *out)
{
	/* An answer ends as its question did, and the program may wait for just that. */
	const char *end = token->bytes.at[token->bytes.left - 1] == '\a' ? "\a" : VT_ST;
	struct cursor body = token->body;
	unsigned code = vt_number(&body, ';', VT_NUMBER_MAX);

	if (code <= OSC_LAST_TITLE)
		write_title(allowlist, code, body, end, out);
	else
		write_palette(allowlist, code, body, end, out);
}

void allowlist_write(struct allowlist *allowlist, const struct vt_token *token, struct buf *out)
{
	if (token->kind == VT_CONTROL)
		write_control(allowlist, token, out);
	else if (token->kind == VT_ESCAPE)
		write_escape(allowlist, token, out);
	else if (token->kind == VT_STRING && token->marker == ']' && allowlist->interactive)
		write_command(allowlist, token, out);
}
