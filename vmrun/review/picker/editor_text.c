#include "vmrun/review/picker/editor_text.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/escape.h"

#define SCISSORS " ------------------------ >8 ------------------------"
#define FILES_MAX 200

static bool is_comment(struct cursor line)
{
	return line.left > 0 && line.at[0] == '#';
}

/* Appends comments, and then empty comments up to EDITOR_TEXT_MARGIN_LINES. */
static void add_margin(struct buf *out, const char *mark, const char *const *comments)
{
	size_t count = 0;

	for (; comments[count]; count++)
		buf_printf(out, "%s%s%s\n", mark, comments[count][0] ? " " : "", comments[count]);
	for (; count < EDITOR_TEXT_MARGIN_LINES; count++)
		buf_printf(out, "%s\n", mark);
}

/*
 * Emacs looks further than any margin. Every editor's modeline needs a colon, so colons are
 * escaped.
 */
static void add_file(struct buf *out, const char *mark, const char *file)
{
	AUTO_FREE char *shown = escape_dup(file, ESCAPE_LINE);

	buf_printf(out, "%s\t", mark);
	for (const char *at = shown; *at; at++)
		if (*at == ':')
			buf_puts(out, "\\x3a");
		else
			buf_append(out, at, 1);
	buf_puts(out, "\n");
}

void editor_text_for_message(const char *message, const char *mark, const char *title,
			     const struct strv *files, struct buf *out)
{
	AUTO_FREE char *rule = xasprintf("and so are lines that start with '%s'.", mark);

	buf_printf(out, "%s\n%s" SCISSORS "\n", message ?: "\n", mark);
	add_margin(out, mark,
		   ARGV("Write the message above the line. All that is below it is ignored,", rule,
			"", "An empty message stops the pick. Your choices and your other",
			"messages are kept, and the same command resumes.", "", "", "", "", title));
	for (size_t i = 0; i < MIN(files->len, FILES_MAX); i++)
		add_file(out, mark, files->items[i]);
	if (files->len > FILES_MAX)
		buf_printf(out, "%s\tand %zu more\n", mark, files->len - FILES_MAX);
	add_margin(out, mark, ARGV(""));
}

void editor_text_for_note(const char *note, const char *file, struct buf *out)
{
	buf_printf(out, "%s\n#" SCISSORS "\n", note ?: "\n");
	add_margin(out, "#",
		   ARGV("Write your note above the line. All that is below it is ignored.",
			"To remove the note, delete it.", "",
			"The agent will get it with the item's file and lines, when you",
			"send your notes at the end of the pick.", "", "", "", "",
			"The item is in"));
	add_file(out, "#", file);
	add_margin(out, "#", ARGV(""));
}

static struct cursor above_scissors(struct cursor text, const char *mark)
{
	struct cursor rest = text, line;

	while (cursor_field(&rest, '\n', &line)) {
		const char *start = line.at;

		if (cursor_skip_text(&line, mark) && cursor_skip_text(&line, SCISSORS))
			return cursor_over(text.at, (size_t)(start - text.at));
	}
	return text;
}

/* Leaves out the lines that start with mark, unless that is NULL. */
static char *tidy(struct cursor text, const char *mark)
{
	AUTO(buf_free) struct buf message = { 0 };
	struct cursor line;
	bool gap = false;

	while (cursor_field(&text, '\n', &line)) {
		if (mark && cursor_skip_text(&line, mark))
			continue;
		while (line.left > 0 && isspace((unsigned char)line.at[line.left - 1]))
			line.left--;
		if (line.left > 0) {
			buf_puts(&message, gap && message.len > 0 ? "\n" : "");
			buf_append(&message, line.at, line.left);
			buf_puts(&message, "\n");
		}
		gap = line.left == 0;
	}
	return message.len > 0 ? buf_take(&message) : NULL;
}

char *editor_text_read_message(struct cursor text, const char *mark)
{
	return tidy(above_scissors(text, mark), mark);
}

char *editor_text_read_note(struct cursor text)
{
	return tidy(above_scissors(text, "#"), NULL);
}

char *editor_text_tidy(struct cursor text)
{
	return tidy(text, NULL);
}

void editor_text_read_hunk(struct cursor text, struct buf *out)
{
	struct cursor line;

	while (cursor_field(&text, '\n', &line)) {
		if (is_comment(line))
			continue;
		buf_append(out, line.at, line.left);
		buf_puts(out, "\n");
	}
}

int editor_text_for_hunk(struct cursor lines, struct buf *out, struct err *err)
{
	AUTO(buf_free) struct buf body = { 0 };

	editor_text_read_hunk(lines, &body);
	if (memchr(buf_str(&body), '\0', body.len))
		return err_set(err, "this hunk cannot be edited: it has a NUL byte");
	if (strcasestr(buf_str(&body), "local variables:"))
		return err_set(err, "this hunk cannot be edited: Emacs would obey its "
				    "'Local Variables'");
	add_margin(out, "#",
		   ARGV("Edit the hunk below, then save and close the file.", "",
			"To leave out a '+' line, delete it.",
			"To keep a '-' line, turn its '-' into a space.",
			"You may change '+' lines, and add your own.",
			"Leave the other lines as they are.", "",
			"Lines that start with '#' are ignored.", "To cancel, delete everything."));
	buf_append(out, buf_str(&body), body.len);
	add_margin(out, "#",
		   ARGV("", "The comments at each end keep your editor from taking a line of",
			"the draft for a modeline."));
	return 0;
}
