#include "vmrun/terminal/replay.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/guest.h"

/* How much may be skipped to reach the start of a line. */
#define LINE_SEARCH_MAX 4096
#define UTF8_TAIL_MAX 3
/* An OSC that means nothing, to swallow the end of a string whose start was too long to keep. */
#define IGNORED_STRING VT_OSC "99999;"

static bool next_message(struct cursor *in, uint32_t *type, struct cursor *body)
{
	struct err ignored;
	uint32_t len;

	return msg_parse_header(in, type, &len, &ignored) > 0 && cursor_bytes(in, len, body);
}

void replay_record(struct replay *replay, const struct msg *output)
{
	struct cursor kept, body;
	uint32_t type;

	msg_encode(&replay->messages, output->type, output->body.data, output->body.len);
	if (replay->messages.len <= REPLAY_MAX)
		return;
	kept = cursor_over(replay->messages.data, replay->messages.len);
	while (kept.left > REPLAY_MAX / 2 && next_message(&kept, &type, &body))
		if (replay->terminal)
			modes_feed(&replay->modes, &replay->parser, body.at, body.left);
	buf_consume(&replay->messages, replay->messages.len - kept.left);
	replay->dropped = true;
}

/* How many bytes belong to a line, or failing that a character, whose start is gone. */
static size_t ragged_length(const struct replay *replay)
{
	struct cursor in = cursor_over(replay->messages.data, replay->messages.len);
	struct cursor body;
	size_t seen = 0, tail = 0;
	uint32_t type;
	char byte;

	while (replay->dropped && seen < LINE_SEARCH_MAX && next_message(&in, &type, &body)) {
		while (seen < LINE_SEARCH_MAX && cursor_copy(&body, &byte, 1)) {
			if (tail == seen && tail < UTF8_TAIL_MAX && (byte & 0xc0) == 0x80)
				tail++;
			seen++;
			if (byte == '\n')
				return seen;
		}
	}
	return tail;
}

static void play_pipes(const struct replay *replay, struct buf *out)
{
	struct cursor in = cursor_over(replay->messages.data, replay->messages.len);
	size_t skip = ragged_length(replay);
	struct cursor body, skipped = { 0 };
	uint32_t type;

	while (next_message(&in, &type, &body)) {
		cursor_bytes(&body, MIN(skip, body.left), &skipped);
		skip -= skipped.left;
		if (body.left > 0)
			msg_encode(out, type, body.at, body.left);
	}
}

/* Titles and colours. */
static bool is_repeatable_command(struct cursor body)
{
	unsigned code = vt_number(&body, ';', VT_NUMBER_MAX);

	if (code <= 2)
		return true;
	if (code == 4 || (code >= 10 && code <= 12))
		return !memchr(body.at, '?', body.left);
	return code == 104 || (code >= 110 && code <= 112);
}

/* Terminals keep inventing questions, so this lists what is known to be none. */
static bool is_repeatable(const struct vt_token *token)
{
	if (token->kind == VT_ESCAPE)
		return token->final != 'Z';
	if (token->kind == VT_STRING)
		return token->marker == ']' && is_repeatable_command(token->body);
	if (token->kind != VT_CONTROL)
		return false;
	if (token->intermediate)
		return !token->marker && ((token->intermediate == ' ' && token->final == 'q') ||
					  (token->intermediate == '!' && token->final == 'p'));
	switch (token->marker) {
	case 0:
		return strchr("@ABCDEFGHIJKLMPSTXZ`abdefghlmrsu", token->final);
	case '?':
		return strchr("JKhl", token->final);
	case '>':
		return strchr("mnu", token->final);
	default:
		return token->final == 'u';
	}
}

static void repeat(const struct vt_token *token, struct buf *text)
{
	struct cursor rest = token->kind == VT_TEXT ? token->bytes : token->body;
	char byte;

	if (token->kind == VT_TEXT) {
		/* Not the bell, nor ENQ, which is a question. */
		while (cursor_copy(&rest, &byte, 1))
			if (byte != '\a' && byte != '\x05')
				buf_append(text, &byte, 1);
	} else if (token->marker == '?' && token->final == 'h' && !token->intermediate) {
		while (rest.left > 0) {
			unsigned number = vt_number(&rest, ';', 0);

			if (!modes_is_report(number))
				buf_printf(text, VT_CSI "?%uh", number);
		}
	} else if (is_repeatable(token)) {
		buf_append(text, token->bytes.at, token->bytes.left);
	}
}

/* The output that follows the replay will finish this sequence. */
static void repeat_unfinished(const struct vt_parser *parser, struct buf *text)
{
	if (parser->state == VT_IN_TEXT)
		return;
	if (parser->too_long && parser->state >= VT_IN_STRING)
		buf_puts(text, IGNORED_STRING);
	else
		buf_append(text, parser->sequence, parser->len);
	if (parser->state == VT_IN_STRING_END)
		buf_puts(text, VT_ESC);
}

static void render(const struct replay *replay, struct buf *text)
{
	struct cursor in = cursor_over(replay->messages.data, replay->messages.len);
	AUTO(buf_free) struct buf recent = { 0 };
	struct vt_parser parser = replay->parser;
	struct modes modes = replay->modes;
	struct cursor body, skipped = { 0 };
	struct vt_token token;
	uint32_t type;

	while (next_message(&in, &type, &body))
		buf_append(&recent, body.at, body.left);
	in = cursor_over(recent.data, recent.len);
	cursor_bytes(&in, ragged_length(replay), &skipped);
	modes_feed(&modes, &parser, skipped.at, skipped.left);

	modes_write(&modes, text);
	while (vt_next(&parser, &in, &token)) {
		modes_apply(&modes, &token);
		repeat(&token, text);
	}
	/*
	 * Programs leave "rows 1 to 24" behind to mean the whole screen, and this one may be
	 * taller. One that did mean a part sets it again when it redraws, as it must after any
	 * resize.
	 */
	if (modes.region_top <= 1 && modes.region_bottom)
		modes_write_region_reset(text);
	modes_write_reports(&modes, text);
	repeat_unfinished(&parser, text);
}

void replay_play(const struct replay *replay, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (!replay->terminal) {
		play_pipes(replay, out);
		return;
	}
	render(replay, &text);
	for (size_t at = 0; at < text.len; at += SESSION_CHUNK_MAX)
		msg_encode(out, SESSION_STDOUT, text.data + at,
			   MIN(text.len - at, SESSION_CHUNK_MAX));
}

void replay_free(struct replay *replay)
{
	buf_free(&replay->messages);
}
