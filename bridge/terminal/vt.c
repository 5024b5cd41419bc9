#include "bridge/terminal/vt.h"

#include "common/base/alloc.h"

enum {
	BEL = 0x07,
	CAN = 0x18,
	SUB = 0x1a,
	ESC = 0x1b,
	DEL = 0x7f,
};

static bool is_between(char byte, char first, char last)
{
	return byte >= first && byte <= last;
}

static bool is_intermediate(char byte)
{
	return is_between(byte, ' ', '/');
}

static void keep(struct vt_parser *parser, char byte)
{
	if (parser->len < VT_SEQUENCE_MAX)
		parser->sequence[parser->len++] = byte;
	else
		parser->too_long = true;
}

static void begin(struct vt_parser *parser)
{
	parser->state = VT_IN_ESCAPE;
	parser->too_long = false;
	parser->len = 0;
	keep(parser, ESC);
}

/* For what lies between the introducer and the final byte. Returns false if it is malformed. */
static bool split_middle(struct cursor middle, struct vt_token *token)
{
	if (middle.left > 0 && is_between(middle.at[0], '<', '?'))
		cursor_copy(&middle, &token->marker, 1);
	if (middle.left > 0 && is_intermediate(middle.at[middle.left - 1]))
		token->intermediate = middle.at[--middle.left];
	token->body = middle;
	for (size_t i = 0; i < middle.left; i++)
		if (!is_between(middle.at[i], '0', ';'))
			return false;
	return true;
}

static bool finish(struct vt_parser *parser, enum vt_kind kind, struct vt_token *token)
{
	const char *bytes = parser->sequence;
	size_t len = parser->len;
	const struct vt_token invalid = { .kind = VT_INVALID, .bytes = cursor_over(bytes, len) };

	parser->state = VT_IN_TEXT;
	*token = invalid;
	if (kind == VT_INVALID || parser->too_long)
		return true;
	token->kind = kind;
	if (kind == VT_STRING) {
		token->marker = bytes[1];
		token->body = cursor_over(bytes + 2, len - 2 - (bytes[len - 1] == BEL ? 1 : 2));
	} else {
		size_t start = kind == VT_CONTROL ? 2 : 1;

		token->final = bytes[len - 1];
		if (!split_middle(cursor_over(bytes + start, len - start - 1), token))
			*token = invalid;
	}
	return true;
}

static bool take_text(struct cursor *in, size_t len, struct vt_token *token)
{
	*token = (struct vt_token){ .kind = VT_TEXT };
	return cursor_bytes(in, len, &token->bytes);
}

/* Takes one byte into the sequence. */
static void take(struct vt_parser *parser, struct cursor *in)
{
	char byte = 0;

	cursor_copy(in, &byte, 1);
	keep(parser, byte);
}

/* Each of these looks at the next byte of in, and returns true if it has made a token. */

static bool step_text(struct vt_parser *parser, struct cursor *in, struct vt_token *token)
{
	const char *escape = memchr(in->at, ESC, in->left);

	if (escape != in->at)
		return take_text(in, escape ? (size_t)(escape - in->at) : in->left, token);
	cursor_skip(in, 1);
	begin(parser);
	return false;
}

static bool step_sequence(struct vt_parser *parser, struct cursor *in, struct vt_token *token)
{
	unsigned char byte = in->at[0];

	if (byte == ESC || byte == CAN || byte == SUB || byte > DEL)
		return finish(parser, VT_INVALID, token);
	/* A terminal carries these out in passing, and goes on with the sequence. */
	if (byte < ' ' || byte == DEL)
		return take_text(in, 1, token);
	take(parser, in);
	if (parser->state == VT_IN_CONTROL)
		return byte >= '@' && finish(parser, VT_CONTROL, token);
	if (parser->len == 2 && strchr("[]PX^_k", byte)) {
		parser->state = byte == '[' ? VT_IN_CONTROL : VT_IN_STRING;
		return false;
	}
	return byte >= '0' && finish(parser, VT_ESCAPE, token);
}

static bool step_string(struct vt_parser *parser, struct cursor *in, struct vt_token *token)
{
	char byte = in->at[0];

	if (byte == CAN || byte == SUB)
		return finish(parser, VT_INVALID, token);
	if (byte == ESC) {
		cursor_copy(in, &byte, 1);
		parser->state = VT_IN_STRING_END;
		return false;
	}
	take(parser, in);
	return byte == BEL && parser->sequence[1] == ']' && finish(parser, VT_STRING, token);
}

static bool step_string_end(struct vt_parser *parser, struct cursor *in, struct vt_token *token)
{
	if (in->at[0] == '\\') {
		keep(parser, ESC);
		take(parser, in);
		return finish(parser, VT_STRING, token);
	}
	/* The ESC begins another sequence. The token survives that: it starts with ESC too. */
	finish(parser, VT_INVALID, token);
	begin(parser);
	return true;
}

bool vt_next(struct vt_parser *parser, struct cursor *in, struct vt_token *token)
{
	static bool (*const steps[])(struct vt_parser *, struct cursor *, struct vt_token *) = {
		[VT_IN_TEXT] = step_text,
		[VT_IN_ESCAPE] = step_sequence,
		[VT_IN_CONTROL] = step_sequence,
		[VT_IN_STRING] = step_string,
		[VT_IN_STRING_END] = step_string_end,
	};

	while (in->left > 0)
		if (steps[parser->state](parser, in, token))
			return true;
	return false;
}

unsigned vt_number(struct cursor *in, char separator, unsigned fallback)
{
	struct cursor field;
	unsigned number = 0;
	char digit;

	if (!cursor_field(in, separator, &field) || field.left == 0 ||
	    !is_between(field.at[0], '0', '9'))
		return fallback;
	while (cursor_copy(&field, &digit, 1) && is_between(digit, '0', '9'))
		number = MIN(number * 10 + (digit - '0'), VT_NUMBER_MAX);
	return number;
}
