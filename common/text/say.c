#include "common/text/say.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/cleanup.h"
#include "common/text/escape.h"

void say(const char *fmt, ...)
{
	AUTO(buf_free) struct buf out = { 0 };
	char text[2 * ERR_TEXT_MAX];
	char *rest = text;
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);

	/* Later lines are indented, so that quoted text cannot pass for a message of ours. */
	buf_printf(&out, "%s: ", program_invocation_short_name);
	while (rest) {
		const char *line = strsep(&rest, "\n");

		escape_append(&out, line, strlen(line), ESCAPE_BLOCK);
		buf_puts(&out, rest ? "\n  " : "\n");
	}
	fputs(buf_str(&out), stderr);
}

int say_failure(const struct err *err, int status)
{
	say("%s", err->text);
	return status;
}
