#include "bridge/request_filter/json_body.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define ESCAPE_LEN 6
#define REPLACEMENT "\\ufffd"

/* Whether text starts with the escape \uDxyz, with x among x_digits. */
static bool is_surrogate(const char *text, const char *x_digits)
{
	return text[0] == '\\' && text[1] == 'u' && tolower((unsigned char)text[2]) == 'd' &&
	       text[3] && strchr(x_digits, text[3]) && isxdigit((unsigned char)text[4]) &&
	       isxdigit((unsigned char)text[5]);
}

/* Replaces the escape if it is half of a surrogate pair. Returns what follows it. */
static char *mend_escape(char *at)
{
	bool is_high = is_surrogate(at, "89abAB");

	if (is_high && is_surrogate(at + ESCAPE_LEN, "cdefCDEF"))
		return at + 2 * ESCAPE_LEN;
	if (is_high || is_surrogate(at, "cdefCDEF"))
		return mempcpy(at, REPLACEMENT, ESCAPE_LEN);
	return at + (at[1] ? 2 : 1);
}

/* Takes a string's content, and returns what follows its closing quote. */
static char *mend_string(char *at)
{
	while (*(at += strcspn(at, "\"\\")) == '\\')
		at = mend_escape(at);
	return *at ? at + 1 : at;
}

/* Mends each string, and returns an upper bound on the number of values. */
static size_t prepare(char *at)
{
	size_t values = 1;

	while ((at = strpbrk(at, "\"[{,")))
		if (*at++ == '"')
			at = mend_string(at);
		else
			values++;
	return values;
}

static const char *fault_of(const json_error_t *error)
{
	switch (json_error_code(error)) {
	case json_error_duplicate_key:
		return "has a name twice in one object";
	case json_error_stack_overflow:
		return "is nested too deeply";
	case json_error_invalid_utf8:
		return "is not UTF-8";
	default:
		return "is not JSON";
	}
}

json_t *json_body_parse(struct buf *text, struct err *err)
{
	/* A schema's bounds can be too large for an integer. */
	size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
	json_error_t error;
	json_t *root;

	/* Jansson overlooks a NUL byte that follows a number. */
	if (text->len == 0 || memchr(text->data, '\0', text->len)) {
		err_format(err, 0, "the body is not JSON");
		return NULL;
	}
	if (prepare(text->data) > JSON_BODY_VALUES_MAX) {
		err_format(err, 0, "the body has more than %d values", JSON_BODY_VALUES_MAX);
		return NULL;
	}
	root = json_loadb(text->data, text->len, flags, &error);
	if (!root)
		err_format(err, 0, "the body %s, at byte %d", fault_of(&error), error.position);
	return root;
}
