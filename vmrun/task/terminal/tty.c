#include "vmrun/task/terminal/tty.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_ROWS 24
#define DEFAULT_COLS 80

bool tty_has_input(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	/* A terminal that is not our controlling one has no background. */
	return isatty(STDIN_FILENO) && (foreground <= 0 || foreground == getpgrp());
}

bool tty_is_interactive(void)
{
	return tty_has_input() && isatty(STDOUT_FILENO);
}

void tty_add_size(struct msg *msg)
{
	struct winsize size = { 0 };

	ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
	msg_add_u64(msg, "rows", size.ws_row ? size.ws_row : DEFAULT_ROWS);
	msg_add_u64(msg, "cols", size.ws_col ? size.ws_col : DEFAULT_COLS);
}

int tty_make_raw(struct tty_settings *previous, struct err *err)
{
	struct termios raw;

	if (tcgetattr(STDIN_FILENO, &previous->termios) < 0)
		return err_sys(err, "cannot read the terminal's settings");
	previous->saved = true;
	raw = previous->termios;
	cfmakeraw(&raw);
	if (tcsetattr(STDIN_FILENO, TCSANOW, &raw) < 0)
		return err_sys(err, "cannot set up the terminal");
	return 0;
}

void tty_restore(struct tty_settings *previous)
{
	if (previous->saved)
		tcsetattr(STDIN_FILENO, TCSANOW, &previous->termios);
	previous->saved = false;
}
