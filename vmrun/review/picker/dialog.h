/*
 * The terminal while a pick asks its questions: single keys from standard input, text on standard
 * error. The text scrolls, so whatever was said or chosen earlier can still be read.
 */
#pragma once

#include "vmrun/review/draft/render.h"
#include "vmrun/review/picker/keyboard.h"
#include "vmrun/task/terminal/signals.h"
#include "vmrun/task/terminal/tty.h"

struct dialog {
	struct page page; /* what is to be shown next */
	struct tty_settings settings;
	struct signals signals;
	struct keyboard keyboard;
	int64_t last_byte_ms;
	bool ended; /* by a signal, or because the terminal has gone */
};

/* clang-format off */
#define DIALOG_INIT { .signals = SIGNALS_INIT }
/* clang-format on */

struct window_size {
	size_t rows;
	size_t columns;
};

bool dialog_is_possible(void);
struct window_size dialog_window_size(void);

int dialog_open(struct dialog *dialog, struct err *err);
/*
 * Restores the terminal, and only then lets a pending signal end the process. It can be opened
 * again.
 */
void dialog_close(struct dialog *dialog);

/*
 * Shows the page, whose last line is the question, and waits for a key; then wipes that line.
 * Ctrl-C, Ctrl-D, a signal and a closed terminal all give KEY_INTERRUPT.
 */
int dialog_ask(struct dialog *dialog);

/*
 * Returns true only if the key yes is pressed on its own, after the question was shown. A key that
 * was typed ahead, held down or pasted does not count.
 */
bool dialog_confirm(struct dialog *dialog, const char *question, int yes);
