#include "vmrun/state/link/failure.h"

#include <errno.h>
#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/escape.h"
#include "vmrun/state/link/link.h"

#define SHELL_FOUND_NO_COMMAND 127
#define COMPLAINT_MAX 300

/* The last line, since a server's own banner comes before ssh's reason. The caller frees it. */
static char *last_complaint(const struct buf *errors)
{
	struct cursor rest = cursor_over(errors->data, errors->len);
	AUTO_FREE char *last = xstrdup("the connection was closed");
	struct cursor line;

	while (cursor_field(&rest, '\n', &line)) {
		AUTO_FREE char *text = xstrndup(line.at, MIN(line.left, COMPLAINT_MAX));

		text[strcspn(text, "\r")] = '\0';
		if (text[0])
			str_replace(&last, text);
	}
	return escape_dup(last, ESCAPE_LINE);
}

int failure_unreachable(const char *machine, const char *why, struct err *err)
{
	err_format(err, LINK_UNREACHABLE, "%s is unreachable: %s", machine, why);
	return err_hint(err, "Its tasks go on. Try again when this works: ssh %s true", machine);
}

int failure_of_ssh(const char *machine, int status, const struct buf *errors, struct err *err)
{
	AUTO_FREE char *why = last_complaint(errors);

	if (status == SSH_FAILED)
		return failure_unreachable(machine, why, err);
	if (status == SHELL_FOUND_NO_COMMAND) {
		err_set(err, "vmrun is not installed on %s", machine);
		return err_hint(err, "Install it there, so that this works: ssh %s vmrun --version",
				machine);
	}
	err_set(err, "'vmrun " LINK_COMMAND "' failed on %s, with status %d: %s", machine, status,
		why);
	return err_hint(err, "If its vmrun is older, upgrade it. See: ssh %s vmrun --version",
			machine);
}

int failure_of_banner(const char *machine, const struct greeting *greeting, struct err *err)
{
	AUTO_FREE char *quoted = greeting_quote_banner(greeting);

	err_set(err, "the shell on %s prints text when ssh runs a command: %s", machine,
		quoted ?: "blank lines");
	return err_hint(err, "In its start-up files, such as ~/.bashrc, print and read only if the "
			     "shell is interactive.");
}

int failure_of_protocol(const char *machine, const struct greeting *greeting, struct err *err)
{
	err_set(err, "vmrun %s on %s speaks protocol %" PRIu64 ", and this one speaks %d",
		greeting->version, machine, greeting->protocol, LINK_PROTOCOL);
	return err_hint(err, "Upgrade vmrun on %s.",
			greeting->protocol < LINK_PROTOCOL ? machine : "this machine");
}
