#include "images/guest/command/paste.h"

#include <ctype.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"

#define MODE "\033[?2004" /* then h to set it, or l to reset it */
#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"
#define PAUSE_MS 300
#define BUSY_MS 10000
#define LOADAVG_BYTES_MAX 256
#define HOLD_MS (2 * 60 * 1000)
/* In line mode the kernel drops what is past 4,095 bytes, unless the line is handed on in parts. */
#define LINE_PART_MAX 2048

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

void paste_begin(struct paste *paste, const char *text, bool awaits_brackets)
{
	str_replace(&paste->held, text);
	paste->hold_ms = clock_deadline(awaits_brackets ? HOLD_MS : 0);
	paste->step_ms = clock_deadline(0);
}

int64_t paste_deadline(const struct paste *paste)
{
	return paste->held || paste->len > 0 ? paste->step_ms : clock_deadline(NO_TIMEOUT);
}

static void type_held(struct paste *paste, int terminal, struct buf *input)
{
	AUTO_FREE char *text = take_ptr(&paste->held);
	struct termios modes = { 0 };
	size_t len_before = input->len;

	tcgetattr(terminal, &modes);
	buf_puts(input, paste->is_bracketed ? PASTE_START : "");
	for (size_t i = 0; text[i]; i++) {
		if (!paste->is_bracketed && (modes.c_lflag & ICANON) && i > 0 &&
		    i % LINE_PART_MAX == 0)
			buf_append(input, &modes.c_cc[VEOF], 1);
		buf_append(input, &(char){ key_for(paste, text[i]) }, 1);
	}
	buf_puts(input, paste->is_bracketed ? PASTE_END : "");
	paste->len = input->len - len_before;
	paste->was_unread = true;
	paste->busy_ms = clock_deadline(BUSY_MS);
}

bool paste_is_settling(const struct paste *paste, const char *loadavg)
{
	AUTO(buf_free) struct buf load = { 0 };
	struct err ignored;

	/* " 1/" says that this process is the only one that runs. */
	return paste->len > 0 && clock_left_ms(paste->busy_ms) > 0 &&
	       file_read(loadavg, LOADAVG_BYTES_MAX, &load, &ignored) == 0 &&
	       !strstr(buf_str(&load), " 1/");
}

/* Programs take an Enter for part of the paste, unless it comes a moment after they read that. */
static bool press_enter(struct paste *paste, bool is_unread, struct buf *input)
{
	bool is_due = !is_unread && !paste->was_unread;

	paste->was_unread = is_unread;
	if (is_due) {
		buf_puts(input, "\r");
		paste->len = 0;
	}
	return is_due;
}

bool paste_step(struct paste *paste, int terminal, bool is_queued, struct buf *input)
{
	int unread = 0;

	paste->step_ms = clock_deadline(PAUSE_MS);
	if (!paste->held) {
		ioctl(terminal, FIONREAD, &unread);
		return press_enter(paste, is_queued || unread > 0, input);
	}
	if (paste->is_bracketed || clock_left_ms(paste->hold_ms) == 0)
		type_held(paste, terminal, input);
	return false;
}

void paste_free(struct paste *paste)
{
	free(take_ptr(&paste->held));
}
