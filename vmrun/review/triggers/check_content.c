/* What a changed file is, and what in it or in its name could mislead a reader. */
#include "common/base/alloc.h"
#include "common/text/escape.h"
#include "vmrun/review/draft/hunks.h"
#include "vmrun/review/triggers/checks.h"

enum {
	NOTHING = 0x110000, /* no character has this number */
	BYTE_ORDER_MARK = 0xfeff,
};

/*
 * The first character that could deceive, or NOTHING: one that the diff shows escaped, unless it is
 * a byte of another encoding, a page break, part of a line's end or a file's byte order mark.
 */
static uint32_t find_deceptive(struct cursor text, bool starts_file)
{
	const char *start = text.at;
	struct cursor taken = { 0 };

	while (text.left > 0) {
		uint32_t c = NOTHING;

		cursor_bytes(&text, escape_plain_len(text.at, text.left, ESCAPE_BLOCK), &taken);
		cursor_bytes(&text, utf8_decode(text.at, text.left, &c) ?: 1, &taken);
		if (c != NOTHING && c != '\f' &&
		    !(c == '\r' && text.left > 0 && *text.at == '\n') &&
		    !(c == BYTE_ORDER_MARK && starts_file && taken.at == start))
			return c;
	}
	return NOTHING;
}

static void flag_character(struct scan *scan, const struct change *change, uint32_t c,
			   const char *where)
{
	AUTO_FREE char *reason = xasprintf("invisible or control character U+%04X in %s", c, where);

	scan_flag_check(scan, change, CHECK_CHARACTERS, reason);
}

static void check_name(struct scan *scan, const struct change *change)
{
	const char *path = change->new.path;
	const char *layout = strpbrk(path, "\t\n\f\r");
	uint32_t c =
		layout ? (uint32_t)*layout : find_deceptive(cursor_over(path, strlen(path)), false);

	if (c != NOTHING)
		flag_character(scan, change, c, "its name");
}

static int check_added_lines(struct scan *scan, const struct change *change,
			     const struct content *new, struct err *err)
{
	AUTO(content_free) struct content old = { 0 };
	AUTO(hunk_list_free) struct hunk_list hunks = { 0 };

	if (content_load(scan->repo, &change->old, &old, err) < 0 ||
	    hunks_between_files(&old, new, &hunks, err) < 0)
		return -1;
	for (size_t h = 0; h < hunks.len; h++) {
		const struct hunk *hunk = &hunks.items[h];
		size_t number = hunk->new_start;

		for (size_t i = 0; i < hunk->len; i++) {
			const struct line *line = &hunk->lines[i];
			AUTO_FREE char *where = NULL;
			uint32_t c;

			number += line->origin != '-';
			c = line->origin == '+' ? find_deceptive(line->text, number == 1) : NOTHING;
			if (c == NOTHING)
				continue;
			where = xasprintf("line %zu", number);
			flag_character(scan, change, c, where);
			return 0;
		}
	}
	return 0;
}

static int check_bytes(struct scan *scan, const struct change *change, struct err *err)
{
	AUTO(content_free) struct content new = { 0 };

	if (content_load(scan->repo, &change->new, &new, err) < 0)
		return -1;
	if (new.kind == CONTENT_BINARY)
		scan_flag_check(scan, change, CHECK_BINARY,
				change->old.path ? "changed binary" : "new binary");
	if (new.kind == CONTENT_TOO_LARGE)
		scan_flag_check(scan, change, CHECK_BINARY, "too large to check");
	if (new.kind == CONTENT_MISSING && !scan->flags[change - scan->changes->items].rule)
		scan_flag_check(scan, change, CHECK_BINARY,
				"the partial clone lacks it, so it cannot be checked");
	/* Comparing lines costs far more than looking at bytes, and few files need it. */
	if (new.kind == CONTENT_TEXT && find_deceptive(new.bytes, true) != NOTHING)
		return check_added_lines(scan, change, &new, err);
	return 0;
}

int triggers_check_content(struct scan *scan, struct err *err)
{
	for (size_t i = 0; i < scan->changes->len; i++) {
		const struct change *change = &scan->changes->items[i];
		bool is_new = change_is_new_path(change) || change->old.mode != change->new.mode;

		if (!change->new.path)
			continue;
		if (change_is_new_path(change))
			check_name(scan, change);
		if (change->new.mode == GIT_FILEMODE_BLOB_EXECUTABLE && is_new)
			scan_flag_check(scan, change, CHECK_EXECUTABLE, "new executable");
		if (change->new.mode == GIT_FILEMODE_COMMIT)
			scan_flag_check(scan, change, CHECK_SUBMODULE,
					is_new ? "new submodule"
					       : "submodule moved, and vmrun lacks the content to "
						 "show how");
		else if (!git_oid_equal(&change->old.id, &change->new.id) &&
			 check_bytes(scan, change, err) < 0)
			return -1;
	}
	return 0;
}
