#include "vmrun/review/picker/notes.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/record/record.h"
#include "common/text/escape.h"
#include "vmrun/review/picker/items.h"

#define FORMAT 1
#define QUOTED_LINE_BYTES_MAX 200

/* What the message adds to each note, at most. */
#define FRAME_BYTES 64

static char *get_text(const json_t *saved, const char *key)
{
	return record_get_string(saved, key) ?: xstrdup("");
}

int notes_open(const char *dir, struct notes *out, struct err *err)
{
	json_auto_t *record = NULL;
	const json_t *list;

	out->path = xasprintf("%s/notes.json", dir);
	record = record_read(out->path, FORMAT, err);
	if (!record)
		return err->code == ENOENT ? 0 : err_hint(err, "It has your notes: move it aside.");
	list = json_object_get(record, "notes");
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *saved = json_array_get(list, i);
		struct note note = { get_text(saved, "id"), get_text(saved, "place"),
				     get_text(saved, "quote"), get_text(saved, "fate"),
				     get_text(saved, "text") };

		ARRAY_PUSH(out->items, out->len, note);
	}
	record_get_strings(record, "dropped", &out->dropped);
	return 0;
}

static void note_free(struct note *note)
{
	free(note->id);
	free(note->place);
	free(note->quote);
	free(note->fate);
	free(note->text);
}

static void clear(struct notes *notes)
{
	for (; notes->len > 0; notes->len--)
		note_free(&notes->items[notes->len - 1]);
	strv_free(&notes->dropped);
}

void notes_free(struct notes *notes)
{
	clear(notes);
	free(notes->items);
	free(notes->path);
}

static struct note *find_note(const struct notes *notes, const struct item *item)
{
	for (size_t i = 0; i < notes->len; i++)
		if (str_eq(notes->items[i].id, item->id))
			return &notes->items[i];
	return NULL;
}

const char *notes_find(const struct notes *notes, const struct item *item)
{
	const struct note *note = find_note(notes, item);

	return note ? note->text : NULL;
}

bool note_covers(const struct note *note, const struct item *item)
{
	const char *rest = str_after(item->id, note->id);

	return rest && (!rest[0] || rest[0] == '.');
}

/* The agent knows nothing of the user's edit. */
static const struct hunk *agents_hunk(const struct item *item)
{
	return item->edit ? &item->unedited : &item->hunk;
}

/* Counts lines as the agent's file has them. A removal is at the line that follows it. */
static char *describe_lines(const struct hunk *hunk)
{
	size_t line = hunk->new_start + 1, first = 0, last = 0;

	for (size_t i = 0; i < hunk->len; i++) {
		char origin = hunk->lines[i].origin;

		if (origin != ' ') {
			first = first ?: line;
			last = line;
		}
		line += origin != '-';
	}
	return first == last ? xasprintf("line %zu", first)
			     : xasprintf("lines %zu-%zu", first, last);
}

static char *describe_place(const struct item *item)
{
	AUTO_FREE char *what =
		item->kind == ITEM_HUNK ? describe_lines(agents_hunk(item)) : item_describe(item);
	AUTO_FREE char *place = xasprintf("%s, %s", item_path(item), what);

	return escape_dup(place, ESCAPE_LINE);
}

static char *quote_lines(const struct hunk *hunk)
{
	AUTO(buf_free) struct buf quote = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < hunk->len; i++) {
		struct cursor text = hunk->lines[i].text;

		if (hunk->lines[i].origin == ' ' || count++ >= NOTES_QUOTED_LINES_MAX)
			continue;
		cursor_until(&(struct cursor){ text.at, text.left }, '\n', &text);
		buf_printf(&quote, "> %c", hunk->lines[i].origin);
		escape_append(&quote, text.at, MIN(text.left, QUOTED_LINE_BYTES_MAX), ESCAPE_BLOCK);
		buf_puts(&quote, text.left > QUOTED_LINE_BYTES_MAX ? "...\n" : "\n");
	}
	buf_puts(&quote, count > NOTES_QUOTED_LINES_MAX ? "> ...\n" : "");
	return xstrdup(buf_str(&quote));
}

static size_t note_size(const struct note *note)
{
	return strlen(note->place) + strlen(note->text) + FRAME_BYTES;
}

static size_t total_size(const struct notes *notes)
{
	size_t size = 0;

	for (size_t i = 0; i < notes->len; i++)
		size += note_size(&notes->items[i]);
	return size;
}

static void remove_note(struct notes *notes, struct note *note)
{
	note_free(note);
	notes->len--;
	memmove(note, note + 1, (size_t)(notes->items + notes->len - note) * sizeof(*note));
}

int notes_set(struct notes *notes, const struct item *item, const char *text, struct err *err)
{
	struct note *old = find_note(notes, item);
	struct note note;

	if (!text) {
		if (old)
			remove_note(notes, old);
		return 0;
	}
	note = (struct note){ xstrdup(item->id), describe_place(item),
			      quote_lines(agents_hunk(item)), xstrdup(""),
			      escape_dup(text, ESCAPE_BLOCK) };
	if (total_size(notes) - (old ? note_size(old) : 0) + note_size(&note) > NOTES_BYTES_MAX) {
		note_free(&note);
		err_set(err, "with this one, the notes would be over %d KiB",
			NOTES_BYTES_MAX >> 10);
		return err_hint(err, "Press t again to shorten it, or send the others first.");
	}
	if (old)
		remove_note(notes, old);
	ARRAY_PUSH(notes->items, notes->len, note);
	return 0;
}

static const char *fate_of(const struct item *item)
{
	if (item_is_taken(item))
		return item->edit ? "taken, with my own edits" : "taken";
	return item->choice == CHOICE_DROP ? "dropped" : "not taken yet";
}

/* A note whose item is not in this pick keeps the fate that it had. */
static void update_fate(struct note *note, const struct pick *pick)
{
	const char *fate = NULL;

	for (const struct item *item = pick->items; item < pick->items + pick->len; item++)
		if (note_covers(note, item))
			fate = !fate || str_eq(fate, fate_of(item)) ? fate_of(item) : "split";
	if (fate)
		str_replace(&note->fate, fate);
}

static void update_dropped(struct notes *notes, const struct pick *pick)
{
	size_t count = 0;

	strv_free(&notes->dropped);
	for (const struct item *item = pick->items; item < pick->items + pick->len; item++)
		if (item->choice == CHOICE_DROP && !find_note(notes, item) &&
		    count++ < NOTES_DROPPED_MAX)
			strv_push_owned(&notes->dropped, describe_place(item));
	if (count > NOTES_DROPPED_MAX)
		strv_push_owned(&notes->dropped, xasprintf("%zu more", count - NOTES_DROPPED_MAX));
}

int notes_save(struct notes *notes, const struct pick *pick, struct err *err)
{
	json_auto_t *record = json_object();
	json_t *list;

	if (notes->len == 0)
		return notes_forget(notes, err);
	list = json_array();
	for (struct note *note = notes->items; note < notes->items + notes->len; note++) {
		update_fate(note, pick);
		json_array_append_new(list, json_pack("{ss ss ss ss ss}", "id", note->id, "place",
						      note->place, "quote", note->quote, "fate",
						      note->fate, "text", note->text));
	}
	update_dropped(notes, pick);
	json_object_set_new(record, "notes", list);
	json_object_set_new(record, "dropped", record_strings(&notes->dropped));
	if (record_write(notes->path, FORMAT, record, err) < 0)
		return err_wrap(err, "cannot save your notes");
	return 0;
}

int notes_forget(struct notes *notes, struct err *err)
{
	clear(notes);
	return file_exists(notes->path) ? dir_remove_synced(notes->path, err) : 0;
}

/* Appends text only if it fits in *room. */
static bool add_if_room(struct buf *message, const char *text, size_t *room)
{
	if (strlen(text) > *room)
		return false;
	*room -= strlen(text);
	buf_puts(message, text);
	return true;
}

char *notes_message(const struct notes *notes)
{
	size_t room = NOTES_MESSAGE_BYTES_MAX - MIN(total_size(notes), NOTES_BYTES_MAX);
	AUTO(buf_free) struct buf dropped = { 0 };
	struct buf message = { 0 };

	for (size_t i = 0; i < notes->dropped.len; i++) {
		AUTO_FREE char *line = xasprintf("- %s\n", notes->dropped.items[i]);

		if (!add_if_room(&dropped, line, &room)) {
			buf_puts(&dropped, "- and more\n");
			break;
		}
	}
	buf_puts(&message, "I have reviewed your changes. Please act on these notes.\n");
	for (const struct note *note = notes->items; note < notes->items + notes->len; note++) {
		buf_printf(&message, "\n%s (%s):\n", note->place, note->fate);
		add_if_room(&message, note->quote, &room);
		buf_puts(&message, note->text);
	}
	if (dropped.len > 0)
		buf_printf(&message, "\nI also dropped these changes, which I do not want:\n%s",
			   dropped.data);
	return buf_take(&message);
}
