#include "common/yaml/source.h"

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"
#include "common/yaml/doc.h"

#define BYTE_ORDER_MARK 0xfeff
#define CTRL_Z 0x1a

enum encoding {
	UTF8,
	UTF16_LE,
	UTF16_BE,
};

struct source {
	enum encoding encoding;
	const char *at;
	size_t left;
};

static enum encoding encoding_of(const char *data, size_t len)
{
	if (len >= 2 && memcmp(data, "\xff\xfe", 2) == 0)
		return UTF16_LE;
	if (len >= 2 && memcmp(data, "\xfe\xff", 2) == 0)
		return UTF16_BE;
	return UTF8;
}

static uint32_t utf16_unit(const struct source *in, size_t offset)
{
	uint32_t first = (unsigned char)in->at[offset];
	uint32_t second = (unsigned char)in->at[offset + 1];

	return in->encoding == UTF16_BE ? first << 8 | second : second << 8 | first;
}

/* Returns the length of the next character, or 0 if it is not valid. */
static size_t peek(const struct source *in, uint32_t *c)
{
	if (in->encoding == UTF8)
		return utf8_decode(in->at, in->left, c);
	if (in->left < 2)
		return 0;
	*c = utf16_unit(in, 0);
	if (*c < 0xd800 || *c > 0xdfff)
		return 2;
	if (*c > 0xdbff || in->left < 4 || (utf16_unit(in, 2) & 0xfc00) != 0xdc00)
		return 0;
	*c = 0x10000 + ((*c & 0x3ff) << 10 | (utf16_unit(in, 2) & 0x3ff));
	return 4;
}

static int check_character(uint32_t c, struct err *err)
{
	bool control = (c < ' ' && c != '\t') || (c >= 0x7f && c < 0xa0);
	/* libyaml ends a line at these and editors do not, so a comment could hide a setting. */
	bool separator = c == 0x2028 || c == 0x2029;

	if (c == 0) {
		err_format(err, 0, "a NUL byte: this is not text, or not UTF-8");
		return err_hint(err, "Save the file as UTF-8.");
	}
	if (control || separator || c == 0xfffe || c == 0xffff) {
		err_format(err, 0, "the control character U+%04X is not allowed", c);
		return err_hint(err, "Remove it, or write it as \\u%04X inside double quotes.", c);
	}
	return 0;
}

/* Appends one line without its end, which is LF, CRLF, CR or that of the file. */
static int read_line(struct source *in, struct buf *line, struct err *err)
{
	bool after_cr = false;

	while (in->left > 0) {
		uint32_t c = 0;
		size_t len = peek(in, &c);

		if (after_cr && (len == 0 || c != '\n'))
			break;
		if (len == 0) {
			err_format(err, 0, "the byte 0x%02x is not valid %s",
				   (unsigned char)*in->at,
				   in->encoding == UTF8 ? "UTF-8" : "UTF-16");
			return err_hint(err, "Save the file as UTF-8.");
		}
		in->at += len;
		in->left -= len;
		if (c == '\n' || (c == CTRL_Z && in->left == 0))
			break;
		after_cr = c == '\r';
		/* Joining files leaves a mark at the start of any line. */
		if (after_cr || (c == BYTE_ORDER_MARK && line->len == 0))
			continue;
		if (check_character(c, err) < 0)
			return -1;
		utf8_append(line, c);
	}
	return 0;
}

/* YAML allows a tab to start a blank line or a comment, but libyaml does not. */
static const char *skip_idle_tabs(const char *line)
{
	const char *rest = line + strspn(line, " \t");

	return line[0] == '\t' && (*rest == '\0' || *rest == '#') ? rest : line;
}

int source_decode(const char *name, const char *data, size_t len, struct buf *out, struct err *err)
{
	struct source in = { encoding_of(data, len), data, len };
	AUTO(buf_free) struct buf line = { 0 };
	size_t directives = 0;

	for (size_t number = 1; in.left > 0; number++) {
		buf_truncate(&line, 0);
		if (read_line(&in, &line, err) < 0)
			return err_wrap(err, "%s:%zu", name, number);
		/* libyaml compares each with all before it, and reports nothing until the last. */
		if (str_after(buf_str(&line), "%TAG") && ++directives > DOC_DIRECTIVES_MAX) {
			err_format(err, 0, "%s:%zu: more than %d %%TAG directives", name, number,
				   DOC_DIRECTIVES_MAX);
			return err_hint(err, "Remove them: only YAML's own tags are read.");
		}
		buf_puts(out, skip_idle_tabs(buf_str(&line)));
		buf_puts(out, "\n");
	}
	return 0;
}
