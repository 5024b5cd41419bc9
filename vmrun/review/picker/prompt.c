#include "vmrun/review/picker/prompt.h"

#include <poll.h>
#include <sys/ioctl.h>

#include "common/base/alloc.h"
#include "common/os/clock.h"
#include "common/os/file.h"

#define MARK_PASTES "\033[?2004h"
#define UNMARK_PASTES "\033[?2004l"
#define WIPE_LINE "\r\033[K"

#define PAUSE_MS 500        /* after Esc, for the next byte to be a key of its own */
#define QUIET_BEFORE_MS 400 /* with no input, before a confirmation is asked for */
#define QUIET_AFTER_MS 60   /* with no input, for its answer to count as a single key */

#define NO_BYTE (-1)

static bool is_dumb(void)
{
	const char *term = getenv("TERM");

	return !term || strcmp(term, "dumb") == 0;
}

bool prompt_is_possible(void)
{
	return tty_has_input() && isatty(STDERR_FILENO);
}

struct window_size prompt_window_size(void)
{
	struct winsize size = { 0 };

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	return (struct window_size){ .rows = size.ws_row ?: 24, .columns = size.ws_col ?: 80 };
}

static void show(struct prompt *prompt)
{
	struct buf *text = &prompt->page.text;

	if (fd_write_all(STDERR_FILENO, buf_str(text), text->len) < 0)
		prompt->ended = true;
	buf_free(text);
}

static void control(struct prompt *prompt, const char *sequence, const char *if_dumb)
{
	buf_puts(&prompt->page.text, is_dumb() ? if_dumb : sequence);
	show(prompt);
}

int prompt_open(struct prompt *prompt, struct err *err)
{
	struct termios settings;

	if (signals_catch(&prompt->signals, false, err) < 0 ||
	    tty_make_raw(&prompt->settings, err) < 0)
		return -1;
	/* Only the input is to be raw. */
	if (tcgetattr(STDIN_FILENO, &settings) == 0) {
		settings.c_oflag = prompt->settings.termios.c_oflag;
		tcsetattr(STDIN_FILENO, TCSANOW, &settings);
	}
	prompt->page.colour = render_wants_colour(STDERR_FILENO);
	prompt->keyboard = (struct keyboard){ 0 };
	control(prompt, MARK_PASTES, "");
	return 0;
}

void prompt_close(struct prompt *prompt)
{
	if (prompt->settings.saved) {
		control(prompt, UNMARK_PASTES, "");
		/* Keys that were meant for us must reach neither an editor nor the shell. */
		tcflush(STDIN_FILENO, TCIFLUSH);
	}
	tty_restore(&prompt->settings);
	buf_free(&prompt->page.text);
	signals_release(&prompt->signals);
}

/* Reads one byte, and returns what keyboard_feed() makes of it, or NO_BYTE. */
static int read_byte(struct prompt *prompt, int timeout_ms)
{
	struct pollfd watch[] = {
		{ .fd = STDIN_FILENO, .events = POLLIN },
		{ .fd = prompt->signals.fd, .events = POLLIN },
	};
	int64_t before_ms = prompt->last_byte_ms;
	unsigned char byte;
	int ready;

	if (prompt->ended)
		return NO_BYTE;
	ready = TEMP_FAILURE_RETRY(poll(watch, ARRAY_LEN(watch), timeout_ms));
	if (ready == 0)
		return NO_BYTE;
	if (ready < 0 || watch[1].revents || read(STDIN_FILENO, &byte, 1) != 1) {
		prompt->ended = true;
		return NO_BYTE;
	}
	prompt->last_byte_ms = clock_now_ms();
	return keyboard_feed(&prompt->keyboard, byte, prompt->last_byte_ms - before_ms > PAUSE_MS);
}

static void suspend(struct prompt *prompt)
{
	struct err ignored;

	prompt_close(prompt);
	kill(0, SIGTSTP);
	prompt->ended = prompt_open(prompt, &ignored) < 0;
}

int prompt_ask(struct prompt *prompt)
{
	int key;

	show(prompt);
	do
		key = read_byte(prompt, NO_TIMEOUT);
	while (key == KEY_NONE);
	control(prompt, WIPE_LINE, "\n");
	if (key == KEY_SUSPEND)
		suspend(prompt);
	if (key == KEY_INTERRUPT || key == KEY_END_OF_INPUT)
		prompt->ended = true;
	return prompt->ended ? KEY_INTERRUPT : key;
}

/* Discards input until none has come for quiet_ms. Returns whether there was any. */
static bool drain(struct prompt *prompt, int quiet_ms)
{
	bool any = false;

	for (int key; (key = read_byte(prompt, quiet_ms)) != NO_BYTE; any = true)
		if (key == KEY_INTERRUPT)
			prompt->ended = true;
	return any;
}

bool prompt_confirm(struct prompt *prompt, const char *question, int yes)
{
	int key;

	show(prompt);
	drain(prompt, QUIET_BEFORE_MS);
	render_styled(&prompt->page, STYLE_WARNING, "%s", question);
	key = prompt_ask(prompt);
	return !drain(prompt, QUIET_AFTER_MS) && key == yes && !prompt->ended;
}
