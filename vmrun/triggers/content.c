/* What a changed file is, and what in it or in its name could mislead a reader. */
#include "common/base/alloc.h"
#include "common/text/escape.h"
#include "vmrun/draft/hunks.h"
#include "vmrun/triggers/checks.h"

enum {
	NOTHING = 0x110000, /* no character has this number */
	BYTE_ORDER_MARK = 0xfeff,
	NON_JOINER = 0x200c,
	JOINER = 0x200d,
	AS_TEXT = 0xfe0e,
	AS_EMOJI = 0xfe0f,
	KEYCAP = 0x20e3,
	BLACK_FLAG = 0x1f3f4,
	TAGS = 0xe0000,
	FLAG_TAGS_MAX = 7,
};

/* Takes a character. A byte of another encoding gives NOTHING, as the end does. */
static uint32_t take_character(struct cursor *in)
{
	uint32_t c = NOTHING;
	struct cursor taken;

	cursor_bytes(in, utf8_decode(in->at, in->left, &c) ?: 1, &taken);
	return c;
}

static bool is_visible_beyond_ascii(uint32_t c)
{
	return c >= 0x80 && c != NOTHING && !escape_is_deceptive(c);
}

/* The flags of England, Scotland and Wales spell their region in a few invisible letters. */
static void skip_flag_tags(struct cursor *in)
{
	struct cursor ahead = *in;
	uint32_t c;

	for (int count = 0; count < FLAG_TAGS_MAX; count++) {
		c = take_character(&ahead);
		if (c == TAGS + 0x7f)
			*in = ahead;
		if (c < TAGS + 'a' || c > TAGS + 'z')
			return;
	}
}

/* Emoji and several scripts need joiners and selectors, but never next to ASCII or in runs. */
static bool is_ordinary(uint32_t before, uint32_t c, struct cursor rest)
{
	uint32_t after = take_character(&rest);

	switch (c) {
	case '\t':
	case '\n':
	case '\f':
		return true;
	case '\r':
		return after == '\n';
	case AS_TEXT:
	case AS_EMOJI:
		return is_visible_beyond_ascii(before) || after == KEYCAP;
	case NON_JOINER:
	case JOINER:
		return (is_visible_beyond_ascii(before) || before == AS_EMOJI) &&
		       is_visible_beyond_ascii(after);
	default:
		return false;
	}
}

/* The first character that could deceive, or NOTHING. */
static uint32_t find_deceptive(struct cursor text, bool starts_file)
{
	uint32_t before = NOTHING;
	struct cursor taken;

	while (text.left > 0) {
		size_t plain = 0;
		uint32_t c;

		while (plain < text.left && ((text.at[plain] >= ' ' && text.at[plain] <= '~') ||
					     text.at[plain] == '\n' || text.at[plain] == '\t'))
			plain++;
		cursor_bytes(&text, plain, &taken);
		c = take_character(&text);
		if (escape_is_deceptive(c) && !is_ordinary(plain > 0 ? ' ' : before, c, text) &&
		    !(c == BYTE_ORDER_MARK && starts_file && plain == 0))
			return c;
		if (c == BLACK_FLAG)
			skip_flag_tags(&text);
		before = c;
		starts_file = false;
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
	/* Comparing lines costs far more than looking at bytes, and few files need it. */
	if (new.kind == CONTENT_TEXT && find_deceptive(new.bytes, true) != NOTHING)
		return check_added_lines(scan, change, &new, err);
	return 0;
}

int triggers_check_content(struct scan *scan, struct err *err)
{
	for (size_t i = 0; i < scan->changes->len; i++) {
		const struct change *change = &scan->changes->items[i];
		bool is_new = scan_is_new_path(change) || change->old.mode != change->new.mode;

		if (!change->new.path)
			continue;
		if (scan_is_new_path(change))
			check_name(scan, change);
		if (change->new.mode == GIT_FILEMODE_BLOB_EXECUTABLE && is_new)
			scan_flag_check(scan, change, CHECK_EXECUTABLE, "new executable");
		if (change->new.mode == GIT_FILEMODE_COMMIT)
			scan_flag_check(scan, change, CHECK_SUBMODULE,
					is_new ? "new submodule"
					       : "submodule moved to another commit");
		else if (!git_oid_equal(&change->old.id, &change->new.id) &&
			 check_bytes(scan, change, err) < 0)
			return -1;
	}
	return 0;
}
