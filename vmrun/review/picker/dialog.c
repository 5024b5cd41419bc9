#include "vmrun/review/picker/dialog.h"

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

bool dialog_is_possible(void)
{
	return tty_has_input() && isatty(STDERR_FILENO);
}

struct window_size dialog_window_size(void)
{
	struct winsize size = { 0 };

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	return (struct window_size){ .rows = size.ws_row ?: 24, .columns = size.ws_col ?: 80 };
}

static void show(struct dialog *dialog)
{
	struct buf *text = &dialog->page.text;

	if (fd_write_all(STDERR_FILENO, buf_str(text), text->len) < 0)
		dialog->ended = true;
	buf_free(text);
}

static void control(struct dialog *dialog, const char *sequence, const char *if_dumb)
{
	buf_puts(&dialog->page.text, is_dumb() ? if_dumb : sequence);
	show(dialog);
}

int dialog_open(struct dialog *dialog, struct err *err)
{
	struct termios settings;

	if (signals_catch(&dialog->signals, false, err) < 0 ||
	    tty_make_raw(&dialog->settings, err) < 0)
		return -1;
	/* Only the input is to be raw. */
	if (tcgetattr(STDIN_FILENO, &settings) == 0) {
		settings.c_oflag = dialog->settings.termios.c_oflag;
		tcsetattr(STDIN_FILENO, TCSANOW, &settings);
	}
	dialog->page.colour = render_wants_colour(STDERR_FILENO);
	dialog->page.columns = dialog_window_size().columns;
	dialog->keyboard = (struct keyboard){ 0 };
	control(dialog, MARK_PASTES, "");
	return 0;
}

void dialog_close(struct dialog *dialog)
{
	if (dialog->settings.saved) {
		control(dialog, UNMARK_PASTES, "");
		/* Keys that were meant for us must reach neither an editor nor the shell. */
		tcflush(STDIN_FILENO, TCIFLUSH);
	}
	tty_restore(&dialog->settings);
	buf_free(&dialog->page.text);
	signals_release(&dialog->signals);
}

/* Reads one byte, and returns what keyboard_feed() makes of it, or NO_BYTE. */
static int read_byte(struct dialog *dialog, int timeout_ms)
{
	struct pollfd watch[] = {
		{ .fd = STDIN_FILENO, .events = POLLIN },
		{ .fd = dialog->signals.fd, .events = POLLIN },
	};
	int64_t before_ms = dialog->last_byte_ms;
	unsigned char byte;
	int ready;

	if (dialog->ended)
		return NO_BYTE;
	ready = TEMP_FAILURE_RETRY(poll(watch, ARRAY_LEN(watch), timeout_ms));
	if (ready == 0)
		return NO_BYTE;
	if (ready < 0 || watch[1].revents || read(STDIN_FILENO, &byte, 1) != 1) {
		dialog->ended = true;
		return NO_BYTE;
	}
	dialog->last_byte_ms = clock_now_ms();
	return keyboard_feed(&dialog->keyboard, byte, dialog->last_byte_ms - before_ms > PAUSE_MS);
}

static void suspend(struct dialog *dialog)
{
	struct err ignored;

	dialog_close(dialog);
	kill(0, SIGTSTP);
	dialog->ended = dialog_open(dialog, &ignored) < 0;
}

int dialog_ask(struct dialog *dialog)
{
	int key;

	show(dialog);
	do
		key = read_byte(dialog, NO_TIMEOUT);
	while (key == KEY_NONE);
	control(dialog, WIPE_LINE, "\n");
	if (key == KEY_SUSPEND)
		suspend(dialog);
	if (key == KEY_INTERRUPT || key == KEY_END_OF_INPUT)
		dialog->ended = true;
	return dialog->ended ? KEY_INTERRUPT : key;
}

/* Discards input until none has come for quiet_ms. Returns whether there was any. */
static bool drain(struct dialog *dialog, int quiet_ms)
{
	bool any = false;

	for (int key; (key = read_byte(dialog, quiet_ms)) != NO_BYTE; any = true)
		if (key == KEY_INTERRUPT)
			dialog->ended = true;
	return any;
}

bool dialog_confirm(struct dialog *dialog, const char *question, int yes)
{
	int key;

	show(dialog);
	drain(dialog, QUIET_BEFORE_MS);
	render_styled(&dialog->page, STYLE_WARNING, "%s", question);
	key = dialog_ask(dialog);
	return !drain(dialog, QUIET_AFTER_MS) && key == yes && !dialog->ended;
}
