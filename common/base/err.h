/* Errors that gain context on their way up. Only the top of a program prints them. */
#pragma once

#define ERR_TEXT_MAX 2048

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

struct err {
	int code; /* the errno at the root of the failure, or 0 */
	char text[ERR_TEXT_MAX];
};

PRINTF_LIKE(3) void err_format(struct err *err, int code, const char *fmt, ...);
PRINTF_LIKE(2) void err_format_sys(struct err *err, const char *fmt, ...);
PRINTF_LIKE(2) void err_prepend(struct err *err, const char *fmt, ...);
PRINTF_LIKE(2) void err_add_line(struct err *err, const char *fmt, ...);

/* A call, so that a dropped result draws no warning; inline, so that analysers see the -1. */
static inline int err_failure(void)
{
	return -1;
}

/* Each of these yields -1, so that a failure is one line: `return err_set(err, ...);` */

/* Sets the text. */
#define err_set(err, ...) (err_format(err, 0, __VA_ARGS__), err_failure())
/* Sets the text, followed by ": " and the meaning of errno. */
#define err_sys(err, ...) (err_format_sys(err, __VA_ARGS__), err_failure())
/* Puts context and ": " before the text. */
#define err_wrap(err, ...) (err_prepend(err, __VA_ARGS__), err_failure())
/* Adds a line that says what to do next. */
#define err_hint(err, ...) (err_add_line(err, __VA_ARGS__), err_failure())
