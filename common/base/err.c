#include "common/base/err.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Text that does not fit is cut: reporting an error must never fail. */
static void append(struct err *err, const char *text)
{
	size_t len = strlen(err->text);
	size_t n = strnlen(text, sizeof(err->text) - 1 - len);

	memcpy(err->text + len, text, n);
	err->text[len + n] = '\0';
}

/* Formats into a copy, since an argument may be the text of the error being replaced. */
__attribute__((format(printf, 2, 0))) static struct err make(int code, const char *fmt, va_list ap)
{
	struct err made = { .code = code };

	vsnprintf(made.text, sizeof(made.text), fmt, ap);
	return made;
}

void err_format(struct err *err, int code, const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	*err = make(code, fmt, ap);
	va_end(ap);
}

void err_format_sys(struct err *err, const char *fmt, ...)
{
	int code = errno;
	va_list ap;

	va_start(ap, fmt);
	*err = make(code, fmt, ap);
	va_end(ap);
	append(err, ": ");
	append(err, strerror(code));
	errno = code;
}

void err_prepend(struct err *err, const char *fmt, ...)
{
	struct err outer;
	va_list ap;

	va_start(ap, fmt);
	outer = make(err->code, fmt, ap);
	va_end(ap);
	append(&outer, ": ");
	append(&outer, err->text);
	*err = outer;
}

void err_add_line(struct err *err, const char *fmt, ...)
{
	struct err line;
	va_list ap;

	va_start(ap, fmt);
	line = make(0, fmt, ap);
	va_end(ap);
	append(err, "\n");
	append(err, line.text);
}
