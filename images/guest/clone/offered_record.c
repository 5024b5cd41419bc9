#include "images/guest/clone/offered_record.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/wire/git.h"

#define RECORD_MAX (64 << 20)

const char *offered_record_name(const char *line)
{
	bool has_id = strnlen(line, OID_HEX_LEN) == OID_HEX_LEN && line[OID_HEX_LEN] == ' ';

	return has_id && line[0] != '#' ? line + OID_HEX_LEN + 1 : NULL;
}

static int by_name(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;

	return strcmp(a + OID_HEX_LEN, b + OID_HEX_LEN) ?: strcmp(a, b);
}

void offered_record_read(const char *git_dir, struct offered_record *out)
{
	AUTO_FREE char *path = xasprintf("%s/" OFFERED_RECORD, git_dir);
	bool is_sorted = true;
	struct err ignored;
	struct stat st;

	/* Opening a FIFO would wait for ever. */
	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) ||
	    file_read(path, RECORD_MAX, &out->text, &ignored) < 0)
		return;
	out->lines = xcalloc(out->text.len / OID_HEX_LEN + 1, sizeof(*out->lines));
	for (char *rest = out->text.data; rest;) {
		const char *line = strsep(&rest, "\n");

		if (!offered_record_name(line))
			continue;
		is_sorted &= out->len == 0 || by_name(&out->lines[out->len - 1], &line) <= 0;
		out->lines[out->len++] = line;
	}
	if (!is_sorted)
		qsort(out->lines, out->len, sizeof(*out->lines), by_name);
}

bool offered_record_has(struct offered_record *record, const char *line)
{
	const char **found;

	if (record->len == 0 || !offered_record_name(line))
		return false;
	found = record->lines + record->next;
	if (record->next == record->len || !str_eq(*found, line))
		found = bsearch(&line, record->lines, record->len, sizeof(line), by_name);
	if (found)
		record->next = found + 1 - record->lines;
	return found != NULL;
}

void offered_record_free(struct offered_record *record)
{
	buf_free(&record->text);
	free(record->lines);
}
