#include "bridge/hide/private_key.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "common/base/alloc.h"

/* Programs and manuals quote the markers too, so a run of base64 must follow soon after. */
#define BODY_RUN_BYTES 40
#define BODY_WITHIN_BYTES 320

#define DER_INTEGER 0x02
#define DER_OCTETS 0x04
#define DER_SEQUENCE 0x30
#define DER_LONG_LENGTH 0x80

static const struct {
	const char *mark;
	const char *format;
} marks[] = {
	{ " PRIVATE KEY----", "PEM" }, /* OpenSSH's and the JSON of cloud providers too */
	{ " PRIVATE KEY BLOCK-----", "OpenPGP" },
	{ " SSH2 ENCRYPTED PRIVATE KEY ----", "SSH2" },
	{ "PuTTY-User-Key-File-", "PuTTY" },
	{ "AGE-SECRET-KEY-1", "age" },
	{ "client-key-data:", "kubeconfig" },
};

static bool starts_body(struct cursor text)
{
	size_t run = 0;

	for (size_t i = 0; i < MIN(text.left, BODY_WITHIN_BYTES) && run < BODY_RUN_BYTES; i++) {
		unsigned char byte = text.at[i];

		run = (isascii(byte) && isalnum(byte)) || byte == '+' || byte == '/' ? run + 1 : 0;
	}
	return run == BODY_RUN_BYTES;
}

static bool has_marked_body(struct cursor text, const char *mark)
{
	for (const char *found;
	     text.left > 0 && (found = memmem(text.at, text.left, mark, strlen(mark)));)
		if (cursor_skip(&text, found - text.at + strlen(mark)) && starts_body(text))
			return true;
	return false;
}

/* PKCS #1, #8 and #12, and SEC 1: one sequence that fills the file and starts with a version. */
static bool is_der_key(struct cursor file)
{
	uint8_t head[2], version[3], next, byte;
	size_t len = 0;

	if (!cursor_copy(&file, head, sizeof(head)) || head[0] != DER_SEQUENCE)
		return false;
	if (head[1] < DER_LONG_LENGTH)
		len = head[1];
	for (int i = DER_LONG_LENGTH; i < head[1] && cursor_copy(&file, &byte, 1); i++)
		len = len << 8 | byte;
	return len == file.left && cursor_copy(&file, version, sizeof(version)) &&
	       version[0] == DER_INTEGER && version[1] == 1 && cursor_copy(&file, &next, 1) &&
	       (next == DER_INTEGER || next == DER_OCTETS || next == DER_SEQUENCE);
}

const char *private_key_find(struct cursor start)
{
	for (size_t i = 0; i < ARRAY_LEN(marks); i++)
		if (has_marked_body(start, marks[i].mark))
			return marks[i].format;
	return is_der_key(start) ? "DER" : NULL;
}

const char *private_key_find_in_file(int fd)
{
	static char start[PRIVATE_KEY_SEARCH_BYTES];
	ssize_t len = TEMP_FAILURE_RETRY(pread(fd, start, sizeof(start), 0));

	return private_key_find(cursor_over(start, MAX(len, 0)));
}
