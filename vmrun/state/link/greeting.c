#include "vmrun/state/link/greeting.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"
#include "vmrun/state/link/protocol.h"

#define MARK "vmrun-link "
#define QUOTED_MAX 60

char *greeting_format(const char *version)
{
	/* The first line end is for a banner that lacks its own. */
	return xasprintf("\n" MARK "%d %s\n", LINK_PROTOCOL, version);
}

static void end_line(struct greeting *greeting)
{
	const char *rest = str_after(greeting->banner.data + greeting->line_start, MARK);
	char *version;

	if (!rest) {
		greeting->line_start = greeting->banner.len;
		return;
	}
	greeting->protocol = strtoull(rest, &version, 10);
	version += *version == ' ';
	snprintf(greeting->version, sizeof(greeting->version), "%.*s",
		 (int)strspn(version, "0123456789.+-~abcdefghijklmnopqrstuvwxyz"), version);
	buf_truncate(&greeting->banner, greeting->line_start);
	greeting->is_complete = true;
}

bool greeting_read(struct greeting *greeting, struct cursor *in)
{
	char byte;

	while (!greeting->is_complete && cursor_copy(in, &byte, 1)) {
		if (greeting->banner.len == GREETING_BYTES_MAX)
			return false;
		buf_append(&greeting->banner, &byte, 1);
		if (byte == '\n')
			end_line(greeting);
	}
	return true;
}

char *greeting_quote_banner(const struct greeting *greeting)
{
	const char *text = buf_str(&greeting->banner);
	AUTO_FREE char *line = NULL;

	text += strspn(text, " \t\r\n");
	line = xstrndup(text, strcspn(text, "\r\n"));
	return line[0] ? escape_quote(line, QUOTED_MAX) : NULL;
}

void greeting_free(struct greeting *greeting)
{
	buf_free(&greeting->banner);
	*greeting = (struct greeting){ 0 };
}
