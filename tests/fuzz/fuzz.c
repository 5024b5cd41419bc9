#include "tests/fuzz/fuzz.h"

#include <poll.h>
#include <stdio.h>

#include "common/os/file.h"
#include "common/text/escape.h"

/* Names a folder, into which the target writes its seeds before libFuzzer reads it. */
#define SEEDS_ENV "VMRUN_FUZZ_SEEDS"

/* Far more than an input has open at once. */
#define FDS_COUNTED 128

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	if (getenv(SEEDS_ENV))
		fuzz_make_seeds();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	fuzz_one(cursor_over(data, len));
	return 0;
}

void fuzz_seed(const void *data, size_t len)
{
	static unsigned count;
	AUTO_FREE char *path = xasprintf("%s/seed-%u", getenv(SEEDS_ENV), count++);
	struct err err;

	require(file_write(path, data, len, 0600, &err) == 0);
}

void fuzz_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
	abort();
}

struct cursor fuzz_bytes(struct cursor *input, size_t len)
{
	struct cursor bytes = { 0 };

	cursor_bytes(input, MIN(len, input->left), &bytes);
	return bytes;
}

void fuzz_fill(struct cursor *input, void *out, size_t len)
{
	memset(out, 0, len);
	cursor_copy(input, out, MIN(len, input->left));
}

uint8_t fuzz_u8(struct cursor *input)
{
	uint8_t value;

	fuzz_fill(input, &value, sizeof(value));
	return value;
}

uint16_t fuzz_u16(struct cursor *input)
{
	uint16_t value;

	fuzz_fill(input, &value, sizeof(value));
	return le16toh(value);
}

struct cursor fuzz_until(struct cursor *input, char delimiter)
{
	struct cursor bytes;

	return cursor_until(input, delimiter, &bytes) ? bytes : fuzz_bytes(input, input->left);
}

char *fuzz_string(struct cursor bytes)
{
	return xstrndup(bytes.left > 0 ? bytes.at : "", bytes.left);
}

size_t fuzz_open_fds(void)
{
	struct pollfd all[FDS_COUNTED];
	size_t count = 0;

	for (int fd = 0; fd < FDS_COUNTED; fd++)
		all[fd] = (struct pollfd){ .fd = fd };
	while (poll(all, FDS_COUNTED, 0) < 0)
		require(errno == EINTR);
	for (int fd = 0; fd < FDS_COUNTED; fd++)
		count += !(all[fd].revents & POLLNVAL);
	return count;
}

bool fuzz_same(const struct buf *a, const struct buf *b)
{
	return a->len == b->len && memcmp(buf_str(a), buf_str(b), a->len) == 0;
}

bool fuzz_is_printable(const char *text, const char *allowed)
{
	for (size_t left = strlen(text), n; left > 0; text += n, left -= n) {
		uint32_t c = 0;

		n = utf8_decode(text, left, &c);
		if (n == 0 || (c < ' ' && !strchr(allowed, (int)c)) || (c >= 0x7f && c <= 0x9f))
			return false;
	}
	return true;
}
