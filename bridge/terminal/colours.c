#include "bridge/terminal/colours.h"

#include <ctype.h>

#include "common/base/alloc.h"

/* The codes that set each setting of a pen, and the one that clears it. */
static const struct property {
	unsigned first, last, also_first, also_last, clear;
} properties[] = {
	{ 1, 1, 1, 1, 22 },       /* bold */
	{ 2, 2, 2, 2, 22 },       /* faint */
	{ 3, 3, 3, 3, 23 },       /* italic */
	{ 4, 4, 21, 21, 24 },     /* underlined */
	{ 5, 6, 5, 6, 25 },       /* blinking */
	{ 7, 7, 7, 7, 27 },       /* reversed */
	{ 8, 8, 8, 8, 28 },       /* hidden */
	{ 9, 9, 9, 9, 29 },       /* struck out */
	{ 53, 53, 53, 53, 55 },   /* overlined */
	{ 30, 38, 90, 97, 39 },   /* foreground */
	{ 40, 48, 100, 107, 49 }, /* background */
	{ 58, 58, 58, 58, 59 },   /* the underline's colour */
};

_Static_assert(ARRAY_LEN(properties) == ARRAY_LEN((struct pen){ 0 }.settings), "one for each");

/* Text that is too long is cut: the setting is then wrong, but still known to need a reset. */
static void set_text(char *setting, struct cursor text)
{
	memset(setting, 0, COLOUR_TEXT_MAX);
	cursor_copy(&text, setting, MIN(text.left, COLOUR_TEXT_MAX - 1));
}

/* Extends field over the whole of "38;5;N" or "38;2;R;G;B". */
static void widen_to_colour(struct cursor *field, struct cursor *body)
{
	struct cursor rest = *body, last = *field;
	int count = vt_number(&rest, ';', 0) == 2 ? 4 : 2;

	while (count > 0 && cursor_field(body, ';', &last))
		count--;
	field->left = last.at + last.left - field->at;
}

static void apply_code(struct pen *pen, unsigned code, struct cursor text)
{
	for (size_t i = 0; i < ARRAY_LEN(properties); i++) {
		const struct property *p = &properties[i];

		if (code == 0 || code == p->clear)
			memset(pen->settings[i], 0, COLOUR_TEXT_MAX);
		else if ((code >= p->first && code <= p->last) ||
			 (code >= p->also_first && code <= p->also_last))
			set_text(pen->settings[i], text);
	}
}

void pen_apply(struct pen *pen, struct cursor body)
{
	struct cursor field;

	if (body.left == 0)
		*pen = (struct pen){ 0 };
	while (cursor_field(&body, ';', &field)) {
		struct cursor parts = field;
		unsigned code = vt_number(&parts, ':', 0);

		if ((code == 38 || code == 48 || code == 58) && parts.left == 0)
			widen_to_colour(&field, &body);
		apply_code(pen, code, field);
	}
}

bool pen_is_default(const struct pen *pen)
{
	return memcmp(pen, &(struct pen){ 0 }, sizeof(*pen)) == 0;
}

void pen_write(const struct pen *pen, struct buf *out)
{
	buf_puts(out, VT_CSI "m");
	for (size_t i = 0; i < ARRAY_LEN(pen->settings); i++)
		if (pen->settings[i][0])
			buf_printf(out, VT_CSI "%sm", pen->settings[i]);
}

/* False for "?", which asks for the colour. */
static bool is_colour(struct cursor text)
{
	for (size_t i = 0; i < text.left; i++)
		if (!isprint((unsigned char)text.at[i]) || text.at[i] == '?')
			return false;
	return text.left > 0;
}

static void set_colour(struct palette *palette, size_t index, struct cursor text)
{
	if (index < ARRAY_LEN(palette->colours) && is_colour(text))
		set_text(palette->colours[index], text);
}

static void reset_indexed(struct palette *palette, struct cursor list)
{
	if (list.left == 0)
		memset(palette->colours, 0, PALETTE_INDEXED * sizeof(palette->colours[0]));
	while (list.left > 0) {
		unsigned index = vt_number(&list, ';', PALETTE_INDEXED);

		if (index < PALETTE_INDEXED)
			memset(palette->colours[index], 0, COLOUR_TEXT_MAX);
	}
}

void palette_apply(struct palette *palette, struct cursor body)
{
	unsigned code = vt_number(&body, ';', 0);
	struct cursor text;

	if (code == OSC_SET_INDEXED) {
		while (body.left > 0) {
			unsigned index = vt_number(&body, ';', PALETTE_INDEXED);

			if (cursor_field(&body, ';', &text) && index < PALETTE_INDEXED)
				set_colour(palette, index, text);
		}
	} else if (code == OSC_RESET_INDEXED) {
		reset_indexed(palette, body);
	} else if (code >= OSC_SET_TEXT && code < OSC_SET_TEXT + PALETTE_NAMED) {
		for (; cursor_field(&body, ';', &text); code++)
			set_colour(palette, PALETTE_INDEXED + code - OSC_SET_TEXT, text);
	} else if (code >= OSC_RESET_TEXT && code < OSC_RESET_TEXT + PALETTE_NAMED) {
		memset(palette->colours[PALETTE_INDEXED + code - OSC_RESET_TEXT], 0,
		       COLOUR_TEXT_MAX);
	}
}

void palette_write(const struct palette *palette, bool undo, struct buf *out)
{
	for (size_t i = 0; i < ARRAY_LEN(palette->colours); i++) {
		if (!*palette->colours[i])
			continue;
		if (i < PALETTE_INDEXED)
			buf_printf(out, VT_OSC "%d;%zu", undo ? OSC_RESET_INDEXED : OSC_SET_INDEXED,
				   i);
		else
			buf_printf(out, VT_OSC "%zu",
				   (undo ? OSC_RESET_TEXT : OSC_SET_TEXT) + i - PALETTE_INDEXED);
		if (!undo)
			buf_printf(out, ";%s", palette->colours[i]);
		buf_puts(out, VT_ST);
	}
}
