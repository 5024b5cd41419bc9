#include "vmrun/review/reader/answer.h"

#include "common/base/alloc.h"
#include "common/text/escape.h"

#define ESC 0x1b
#define LAST_CONTROL 0x9f

void answer_put_number(struct buf *out, uint64_t number)
{
	buf_append(out, &number, sizeof(number));
}

static uint64_t damaged(struct answer *in)
{
	*in = (struct answer){ .is_damaged = true };
	return 0;
}

uint64_t answer_take_number(struct answer *in, uint64_t max)
{
	uint64_t number;

	return cursor_copy(&in->rest, &number, sizeof(number)) && number <= max ? number
										: damaged(in);
}

/* Every counted element takes at least 8 bytes, so a false count cannot make us allocate much. */
static size_t take_count(struct answer *in)
{
	return answer_take_number(in, in->rest.left / sizeof(uint64_t));
}

void answer_put_bytes(struct buf *out, struct cursor bytes)
{
	answer_put_number(out, bytes.left);
	buf_append(out, bytes.at, bytes.left);
}

struct cursor answer_take_bytes(struct answer *in)
{
	size_t len = answer_take_number(in, SIZE_MAX);
	struct cursor bytes = cursor_over("", 0);

	if (len > 0 && !cursor_bytes(&in->rest, len, &bytes))
		damaged(in);
	return bytes;
}

/* The NUL is sent too, so that a length of 0 can stand for NULL. */
static void put_text(struct buf *out, const char *text)
{
	answer_put_bytes(out, cursor_over(text ?: "", text ? strlen(text) + 1 : 0));
}

static char *take_text(struct answer *in)
{
	struct cursor bytes = answer_take_bytes(in);

	return bytes.left > 0 ? xstrndup(bytes.at, bytes.left - 1) : NULL;
}

void answer_put_id(struct buf *out, const git_oid *id)
{
	buf_append(out, id->id, GIT_OID_RAWSZ);
}

git_oid answer_take_id(struct answer *in)
{
	git_oid id = { 0 };

	if (!cursor_copy(&in->rest, id.id, GIT_OID_RAWSZ))
		damaged(in);
	return id;
}

static void put_side(struct buf *out, const struct side *side)
{
	put_text(out, side->path);
	answer_put_id(out, &side->id);
	answer_put_number(out, side->mode);
}

static void take_side(struct answer *in, struct side *out)
{
	out->path = take_text(in);
	out->id = answer_take_id(in);
	out->mode = answer_take_number(in, UINT32_MAX);
}

void answer_put_changes(struct buf *out, const struct change_list *changes)
{
	answer_put_number(out, changes->len);
	for (size_t i = 0; i < changes->len; i++) {
		put_side(out, &changes->items[i].old);
		put_side(out, &changes->items[i].new);
	}
}

void answer_take_changes(struct answer *in, struct change_list *out)
{
	for (size_t left = answer_take_number(in, CHANGES_FILES_MAX); left > 0; left--) {
		struct change change;

		take_side(in, &change.old);
		take_side(in, &change.new);
		if (!change_path(&change)) {
			damaged(in);
			return;
		}
		change_list_push(out, change);
	}
}

void answer_put_findings(struct buf *out, const struct finding_list *findings)
{
	answer_put_number(out, findings->len);
	for (size_t i = 0; i < findings->len; i++) {
		answer_put_number(out, findings->items[i].change);
		put_text(out, findings->items[i].path);
		put_text(out, findings->items[i].trigger);
		put_text(out, findings->items[i].reason);
	}
}

void answer_take_findings(struct answer *in, struct finding_list *out)
{
	out->len = take_count(in);
	out->items = xcalloc(out->len + 1, sizeof(*out->items));
	for (struct finding *finding = out->items; finding < out->items + out->len; finding++) {
		finding->change = answer_take_number(in, CHANGES_FILES_MAX);
		finding->path = take_text(in) ?: xstrdup("");
		finding->trigger = take_text(in) ?: xstrdup("");
		finding->reason = take_text(in);
	}
}

static void put_hunk(struct buf *out, const struct hunk *hunk)
{
	answer_put_number(out, hunk->old_start);
	answer_put_number(out, hunk->new_start);
	put_text(out, hunk->heading);
	answer_put_number(out, hunk->len);
	for (size_t i = 0; i < hunk->len; i++) {
		buf_append(out, &hunk->lines[i].origin, 1);
		answer_put_bytes(out, hunk->lines[i].text);
	}
}

static void take_hunk(struct answer *in, struct hunk *out)
{
	out->old_start = answer_take_number(in, CONTENT_BYTES_MAX);
	out->new_start = answer_take_number(in, CONTENT_BYTES_MAX);
	out->heading = take_text(in);
	out->len = take_count(in);
	out->lines = xcalloc(out->len + 1, sizeof(*out->lines));
	for (struct line *line = out->lines; line < out->lines + out->len; line++) {
		if (!cursor_copy(&in->rest, &line->origin, 1) || !line->origin ||
		    !strchr(" -+", line->origin))
			damaged(in);
		line->text = answer_take_bytes(in);
	}
}

static void put_content(struct buf *out, const struct content *content)
{
	answer_put_number(out, content->kind);
	answer_put_number(out, content->size);
}

static void take_content(struct answer *in, struct content *out)
{
	out->kind = answer_take_number(in, CONTENT_MISSING);
	out->size = answer_take_number(in, UINT64_MAX);
}

void answer_put_comparison(struct buf *out, const struct comparison *comparison)
{
	put_content(out, &comparison->old);
	put_content(out, &comparison->new);
	answer_put_number(out, comparison->hunks.len);
	for (size_t i = 0; i < comparison->hunks.len; i++)
		put_hunk(out, &comparison->hunks.items[i]);
}

void answer_take_comparison(struct answer *in, struct comparison *out)
{
	struct hunk_list *hunks = &out->hunks;

	take_content(in, &out->old);
	take_content(in, &out->new);
	hunks->len = take_count(in);
	hunks->items = xcalloc(hunks->len + 1, sizeof(*hunks->items));
	for (size_t i = 0; i < hunks->len; i++)
		take_hunk(in, &hunks->items[i]);
}

/* The length of the "ESC [ ... m" that text starts with, or 0. */
static size_t colour_len(struct cursor text)
{
	size_t len = strlen("\033[");

	if (text.left <= len || text.at[0] != ESC || text.at[1] != '[')
		return 0;
	while (len < text.left && text.at[len] && strchr("0123456789;", text.at[len]))
		len++;
	return len < text.left && text.at[len] == 'm' ? len + 1 : 0;
}

/*
 * The length of the first piece of text that is safe to print, or 0 if text starts with a control.
 */
static size_t harmless_len(struct cursor text)
{
	uint32_t c = 0;
	size_t len = escape_plain_len(text.at, text.left, ESCAPE_BLOCK) ?: colour_len(text);

	if (len > 0)
		return len;
	/* render.c leaves a zero-width joiner unescaped inside a word whose script needs it. */
	len = utf8_decode(text.at, text.left, &c);
	return c > LAST_CONTROL ? len : 0;
}

struct cursor answer_take_display(struct answer *in)
{
	struct cursor text = in->rest, taken;

	while (in->rest.left > 0) {
		size_t len = harmless_len(in->rest);

		if (len == 0 || !cursor_bytes(&in->rest, len, &taken))
			text.left = damaged(in);
	}
	return text;
}

int answer_end(const struct answer *in, struct err *err)
{
	if (!in->is_damaged && in->rest.left == 0)
		return 0;
	err_set(err, "the sandbox that reads the draft gave an answer that makes no sense");
	return err_hint(err,
			"This is a bug in vmrun, or an attack by the guest: please report it.");
}
