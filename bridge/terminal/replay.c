#include "bridge/terminal/replay.h"

#include <string.h>

/* An OSC that means nothing, to swallow the end of a string whose start was too long to keep. */
#define IGNORED_STRING VT_OSC "99999;"

/* Titles and colours. */
static bool is_replayable_command(struct cursor body)
{
	unsigned code = vt_number(&body, ';', VT_NUMBER_MAX);

	if (code <= OSC_LAST_TITLE)
		return true;
	if (code == OSC_SET_INDEXED ||
	    (code >= OSC_SET_TEXT && code < OSC_SET_TEXT + PALETTE_NAMED))
		return !memchr(body.at, '?', body.left);
	return code == OSC_RESET_INDEXED ||
	       (code >= OSC_RESET_TEXT && code < OSC_RESET_TEXT + PALETTE_NAMED);
}

/* A replay must ask the terminal nothing. New queries keep appearing, so list what is safe. */
static bool is_replayable(const struct vt_token *token)
{
	if (token->kind == VT_ESCAPE)
		return token->final != 'Z';
	if (token->kind == VT_STRING)
		return token->marker == ']' && is_replayable_command(token->body);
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

static void replay(const struct vt_token *token, struct buf *text)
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
	} else if (is_replayable(token)) {
		buf_append(text, token->bytes.at, token->bytes.left);
	}
}

/* The output that follows the replay will finish this sequence. */
static void replay_unfinished(const struct vt_parser *parser, struct buf *text)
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

void replay_write(struct vt_parser parser, struct modes modes, struct cursor recent,
		  struct buf *text)
{
	struct vt_token token;

	modes_write(&modes, text);
	while (vt_next(&parser, &recent, &token)) {
		modes_apply(&modes, &token);
		replay(&token, text);
	}
	/*
	 * Programs leave "rows 1 to 24" behind to mean the whole screen, and this one may be
	 * taller. One that did mean a part sets it again when it redraws, as it must after any
	 * resize.
	 */
	if (modes.region_top <= 1 && modes.region_bottom)
		modes_write_region_reset(text);
	modes_write_reports(&modes, text);
	replay_unfinished(&parser, text);
}
