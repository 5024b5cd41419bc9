#include "bridge/terminal/modes.h"

#include "common/base/alloc.h"

#define SHIFT_OUT "\x0e"
#define SHIFT_IN "\x0f"

/* The way to the alternate screen that saves the cursor, and with it the pen. */
#define ALTERNATE_WITH_CURSOR 1049
#define MODIFY_OTHER_KEYS 4

enum {
	PRIVATE = 1,
	ON_BY_DEFAULT = 2,
	REPORT = 4,
	SOFT = 8, /* a soft reset covers it */
};

static const struct toggle {
	unsigned number;
	unsigned traits;
} toggles[] = {
	{ 4, SOFT },                            /* insertion */
	{ 20, 0 },                              /* Enter sends a line feed too */
	{ 1, PRIVATE | SOFT },                  /* application cursor keys */
	{ 5, PRIVATE },                         /* reverse video */
	{ 6, PRIVATE | SOFT },                  /* positions count from the scroll region */
	{ 7, PRIVATE | ON_BY_DEFAULT },         /* wrapping */
	{ 9, PRIVATE },                         /* mouse: presses */
	{ 12, PRIVATE },                        /* blinking cursor */
	{ 25, PRIVATE | ON_BY_DEFAULT | SOFT }, /* visible cursor */
	{ 66, PRIVATE | SOFT },                 /* application keypad */
	{ 69, PRIVATE },                        /* left and right margins */
	{ 1000, PRIVATE },                      /* mouse: buttons */
	{ 1002, PRIVATE },                      /* mouse: dragging */
	{ 1003, PRIVATE },                      /* mouse: all movement */
	{ 1004, PRIVATE | REPORT },             /* focus */
	{ 1005, PRIVATE },                      /* mouse encodings, from worst to best */
	{ 1015, PRIVATE },
	{ 1006, PRIVATE },
	{ 1016, PRIVATE },
	{ 2004, PRIVATE },          /* bracketed paste */
	{ 2026, PRIVATE },          /* painting is held back */
	{ 2031, PRIVATE | REPORT }, /* changes of colour scheme */
	{ 2048, PRIVATE | REPORT }, /* changes of size */
};

_Static_assert(ARRAY_LEN(toggles) <= 32, "each needs a bit of modes.switched");

static size_t screen_of(const struct modes *modes)
{
	return modes->alternate != 0;
}

static void choose_screen(struct modes *modes, unsigned number, bool alternate)
{
	if (alternate && modes->alternate)
		return;
	if (number == ALTERNATE_WITH_CURSOR && alternate)
		modes->saved_pen[0] = modes->pen;
	else if (number == ALTERNATE_WITH_CURSOR)
		modes->pen = modes->saved_pen[0];
	modes->alternate = alternate ? number : 0;
}

static void set_toggle(struct modes *modes, bool private, unsigned number, bool on)
{
	if (private && (number == 47 || number == 1047 || number == ALTERNATE_WITH_CURSOR))
		choose_screen(modes, number, on);
	for (size_t i = 0; i < ARRAY_LEN(toggles); i++) {
		if (toggles[i].number != number || private != !!(toggles[i].traits & PRIVATE))
			continue;
		modes->switched &= ~(1U << i);
		if (on != !!(toggles[i].traits & ON_BY_DEFAULT))
			modes->switched |= 1U << i;
	}
}

static void soft_reset(struct modes *modes)
{
	for (size_t i = 0; i < ARRAY_LEN(toggles); i++)
		if (toggles[i].traits & SOFT)
			modes->switched &= ~(1U << i);
	modes->region_top = modes->region_bottom = 0;
	modes->application_keypad = modes->line_drawing = modes->shifted_out = false;
	modes->pen = (struct pen){ 0 };
}

static void push_keyboard(struct keyboard_stack *stack, unsigned flags)
{
	/* A terminal's own stack is bounded too, and forgets its oldest entry. */
	if (stack->depth == MODES_KEYBOARD_DEPTH_MAX)
		memmove(&stack->flags[1], &stack->flags[2], --stack->depth * sizeof(flags));
	stack->flags[++stack->depth] = flags;
}

static void apply_keyboard(struct keyboard_stack *stack, char marker, struct cursor body)
{
	unsigned value = vt_number(&body, ';', marker == '<');
	unsigned how = vt_number(&body, ';', 1);
	unsigned *flags = &stack->flags[stack->depth];

	if (marker == '>') {
		push_keyboard(stack, value);
	} else if (marker == '=') {
		*flags = how == 2 ? *flags | value : how == 3 ? *flags & ~value : value;
	} else if (marker == '<') {
		for (; value > 0 && stack->depth > 0; value--)
			stack->flags[stack->depth--] = 0;
		if (value > 0)
			stack->flags[0] = 0;
	}
}

static bool is_form(const struct vt_token *token, char marker, char intermediate, char final)
{
	return token->marker == marker && token->intermediate == intermediate &&
	       token->final == final;
}

static void apply_control(struct modes *modes, const struct vt_token *token)
{
	struct cursor body = token->body;
	bool private = token->marker == '?';

	if (is_form(token, private ? '?' : 0, 0, 'h') ||
	    is_form(token, private ? '?' : 0, 0, 'l')) {
		while (body.left > 0)
			set_toggle(modes, private, vt_number(&body, ';', 0), token->final == 'h');
	} else if (is_form(token, 0, 0, 'm')) {
		pen_apply(&modes->pen, body);
	} else if (is_form(token, '>', 0, 'm') || is_form(token, '>', 0, 'n')) {
		if (vt_number(&body, ';', MODIFY_OTHER_KEYS) == MODIFY_OTHER_KEYS)
			modes->other_keys = vt_number(&body, ';', 0);
	} else if (is_form(token, token->marker, 0, 'u')) {
		apply_keyboard(&modes->keyboard[screen_of(modes)], token->marker, body);
	} else if (is_form(token, 0, 0, 'r')) {
		modes->region_top = vt_number(&body, ';', 0);
		modes->region_bottom = vt_number(&body, ';', 0);
	} else if (is_form(token, 0, ' ', 'q')) {
		modes->cursor_shape = vt_number(&body, ';', 0);
	} else if (is_form(token, 0, '!', 'p')) {
		soft_reset(modes);
	}
}

static void apply_escape(struct modes *modes, const struct vt_token *token)
{
	if (token->intermediate == '(')
		modes->line_drawing = token->final == '0';
	else if (is_form(token, 0, 0, '=') || is_form(token, 0, 0, '>'))
		modes->application_keypad = token->final == '=';
	else if (is_form(token, 0, 0, '7'))
		modes->saved_pen[screen_of(modes)] = modes->pen;
	else if (is_form(token, 0, 0, '8'))
		modes->pen = modes->saved_pen[screen_of(modes)];
	else if (is_form(token, 0, 0, 'c'))
		*modes = (struct modes){ .palette = modes->palette };
}

static void apply_text(struct modes *modes, struct cursor text)
{
	char byte;

	while (cursor_copy(&text, &byte, 1)) {
		if (byte == SHIFT_OUT[0] || byte == SHIFT_IN[0])
			modes->shifted_out = byte == SHIFT_OUT[0];
		else if (!modes->alternate && (byte == '\n' || (unsigned char)byte >= ' '))
			modes->mid_line = byte != '\n';
	}
}

void modes_apply(struct modes *modes, const struct vt_token *token)
{
	if (token->kind == VT_TEXT)
		apply_text(modes, token->bytes);
	else if (token->kind == VT_ESCAPE)
		apply_escape(modes, token);
	else if (token->kind == VT_CONTROL)
		apply_control(modes, token);
	else if (token->kind == VT_STRING && token->marker == ']')
		palette_apply(&modes->palette, token->body);
}

void modes_feed(struct modes *modes, struct vt_parser *parser, const void *data, size_t len)
{
	struct cursor in = cursor_over(data, len);
	struct vt_token token;

	while (vt_next(parser, &in, &token))
		modes_apply(modes, &token);
}

bool modes_is_report(unsigned number)
{
	for (size_t i = 0; i < ARRAY_LEN(toggles); i++)
		if (toggles[i].number == number && (toggles[i].traits & REPORT))
			return true;
	return false;
}

static void write_toggles(const struct modes *modes, bool reports, bool undo, struct buf *out)
{
	for (size_t i = 0; i < ARRAY_LEN(toggles); i++) {
		unsigned traits = toggles[i].traits;

		if ((modes->switched & (1U << i)) && reports == !!(traits & REPORT))
			buf_printf(out, VT_CSI "%s%u%c", traits & PRIVATE ? "?" : "",
				   toggles[i].number,
				   undo == !!(traits & ON_BY_DEFAULT) ? 'h' : 'l');
	}
}

static void write_keyboard(const struct keyboard_stack *stack, struct buf *out)
{
	if (stack->flags[0])
		buf_printf(out, VT_CSI "=%uu", stack->flags[0]);
	for (unsigned i = 1; i <= stack->depth; i++)
		buf_printf(out, VT_CSI ">%uu", stack->flags[i]);
}

static void write_keyboard_reset(const struct keyboard_stack *stack, struct buf *out)
{
	if (stack->depth)
		buf_printf(out, VT_CSI "<%uu", stack->depth);
	if (stack->flags[0])
		buf_puts(out, VT_CSI "=0u");
}

void modes_write_region_reset(struct buf *out)
{
	buf_puts(out, VT_ESC "7" VT_CSI "r" VT_ESC "8");
}

void modes_write_reset(const struct modes *modes, struct buf *out)
{
	/* What saves and restores the cursor goes first: that brings back other settings too. */
	if (modes->region_top > 1 || modes->region_bottom)
		modes_write_region_reset(out);
	if (modes->alternate) {
		write_keyboard_reset(&modes->keyboard[1], out);
		buf_printf(out, VT_CSI "?%ul", modes->alternate);
	}
	write_keyboard_reset(&modes->keyboard[0], out);
	write_toggles(modes, true, true, out);
	write_toggles(modes, false, true, out);
	if (modes->other_keys)
		buf_printf(out, VT_CSI ">%dm", MODIFY_OTHER_KEYS);
	if (modes->cursor_shape)
		buf_puts(out, VT_CSI "0 q");
	if (modes->application_keypad)
		buf_puts(out, VT_ESC ">");
	if (modes->line_drawing)
		buf_puts(out, VT_ESC "(B");
	if (modes->shifted_out)
		buf_puts(out, SHIFT_IN);
	if (!pen_is_default(&modes->pen) ||
	    (modes->alternate && !pen_is_default(&modes->saved_pen[0])))
		buf_puts(out, VT_CSI "m");
	palette_write(&modes->palette, true, out);
}

void modes_write(const struct modes *modes, struct buf *out)
{
	write_keyboard(&modes->keyboard[0], out);
	if (modes->alternate) {
		buf_printf(out, VT_CSI "?%uh", modes->alternate);
		write_keyboard(&modes->keyboard[1], out);
	}
	if (modes->region_top > 1 || modes->region_bottom)
		buf_printf(out, VT_ESC "7" VT_CSI "%u;%.0ur" VT_ESC "8", modes->region_top,
			   modes->region_bottom);
	write_toggles(modes, false, false, out);
	if (modes->other_keys)
		buf_printf(out, VT_CSI ">%d;%um", MODIFY_OTHER_KEYS, modes->other_keys);
	if (modes->cursor_shape)
		buf_printf(out, VT_CSI "%u q", modes->cursor_shape);
	if (modes->application_keypad)
		buf_puts(out, VT_ESC "=");
	if (modes->line_drawing)
		buf_puts(out, VT_ESC "(0");
	if (modes->shifted_out)
		buf_puts(out, SHIFT_OUT);
	if (!pen_is_default(&modes->pen))
		pen_write(&modes->pen, out);
	palette_write(&modes->palette, false, out);
}

void modes_write_reports(const struct modes *modes, struct buf *out)
{
	write_toggles(modes, true, false, out);
}
