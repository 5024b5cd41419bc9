#include "images/guest/command/paste.h"

#include <ctype.h>
#include <string.h>

#include "common/os/clock.h"

#define MODE "\033[?2004" /* then h to set it, or l to reset it */
#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"
#define PAUSE_MS 300

void paste_watch(struct paste *paste, const char *output, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		char c = output[i];

		if (paste->matched == strlen(MODE) && (c == 'h' || c == 'l'))
			paste->is_bracketed = c == 'h';
		if (paste->matched < strlen(MODE) && c == MODE[paste->matched])
			paste->matched++;
		else
			paste->matched = c == MODE[0];
	}
}

static char key_for(const struct paste *paste, char c)
{
	if (paste->is_bracketed && (c == '\n' || c == '\t'))
		return c == '\n' ? '\r' : '\t';
	return iscntrl((unsigned char)c) ? ' ' : c;
}

void paste_begin(struct paste *paste, const char *text, struct buf *input)
{
	size_t len_before = input->len;

	buf_puts(input, paste->is_bracketed ? PASTE_START : "");
	for (; *text; text++)
		buf_append(input, &(char){ key_for(paste, *text) }, 1);
	buf_puts(input, paste->is_bracketed ? PASTE_END : "");
	paste->len = input->len - len_before;
	paste->was_unread = true;
	paste->check_ms = clock_deadline(PAUSE_MS);
}

int64_t paste_deadline(const struct paste *paste)
{
	return paste->len > 0 ? paste->check_ms : clock_deadline(NO_TIMEOUT);
}

bool paste_finish(struct paste *paste, bool is_unread, struct buf *input)
{
	bool is_ready = !is_unread && !paste->was_unread;

	paste->was_unread = is_unread;
	paste->check_ms = clock_deadline(PAUSE_MS);
	if (is_ready) {
		buf_puts(input, "\r");
		paste->len = 0;
	}
	return is_ready;
}
