#include "vmrun/task/agent/prompt.h"

#include <fcntl.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/escape.h"

#define BYTE_ORDER_MARK 0xfeff

static int normalise(const char *text, size_t len, struct buf *out, struct err *err)
{
	if (len > PROMPT_BYTES_MAX) {
		err_format(err, 0, "the prompt has more than %d bytes", PROMPT_BYTES_MAX);
		return err_hint(err, "Put the rest in a shared file, and name that in the prompt.");
	}
	for (size_t at = 0, step; at < len; at += step) {
		uint32_t c = 0;

		step = utf8_decode(text + at, len - at, &c);
		if (step == 0 || c == 0) {
			err_format(err, 0, "the prompt is not UTF-8 text, at byte %zu", at + 1);
			return err_hint(err, "Save it as UTF-8.");
		}
		if ((c == BYTE_ORDER_MARK && at == 0) || (c == '\r' && text[at + 1] == '\n'))
			continue;
		buf_append(out, text + at, step);
	}
	buf_chomp(out);
	if (strspn(buf_str(out), " \t\r\n") == out->len)
		return err_set(err, "the prompt is empty");
	return 0;
}

char *prompt_from_text(const char *text, struct err *err)
{
	AUTO(buf_free) struct buf prompt = { 0 };

	return normalise(text, strlen(text), &prompt, err) < 0 ? NULL : buf_take(&prompt);
}

/* Stops just past PROMPT_BYTES_MAX, so that an endless stream is refused. */
static int read_bounded(const char *path, struct buf *out, struct err *err)
{
	AUTO_FD int fd = str_eq(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					   : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	ssize_t len = fd < 0 ? -1 : 1;

	while (len > 0 && out->len <= PROMPT_BYTES_MAX)
		len = fd_read_some(fd, out, PROMPT_BYTES_MAX);
	return len < 0 ? err_sys(err, "cannot read the prompt") : 0;
}

char *prompt_from_file(const char *path, struct err *err)
{
	AUTO(buf_free) struct buf content = { 0 };
	AUTO(buf_free) struct buf prompt = { 0 };

	if (read_bounded(path, &content, err) == 0 &&
	    normalise(buf_str(&content), content.len, &prompt, err) == 0)
		return buf_take(&prompt);
	err_prepend(err, "%s", str_eq(path, "-") ? "standard input" : path);
	return NULL;
}
