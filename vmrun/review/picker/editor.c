#include "vmrun/review/picker/editor.h"

#include <signal.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "vmrun/review/picker/editor_text.h"
#include "vmrun/review/picker/items.h"
#include "vmrun/review/picker/message_style.h"
#include "vmrun/state/checkout/git.h"

/* Editors choose their syntax by these names. */
#define MESSAGE_FILE "COMMIT_EDITMSG"
#define NOTE_FILE "note.txt"
#define HUNK_FILE "hunk.diff"

#define EDITED_MAX (4 << 20)

static char *find_editor(const struct checkout *checkout, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(git_free) struct git git = { 0 };
	const char *chosen = getenv("GIT_EDITOR");

	git_for_checkout(checkout, &git);
	if (chosen)
		strv_push_owned(&git.env, xasprintf("GIT_EDITOR=%s", chosen));
	if (git_run(&git, ARGV("var", "GIT_EDITOR"), &io, err) < 0) {
		err_wrap(err, "git knows of no editor");
		err_hint(err, "Name one with: git config --global core.editor EDITOR");
		return NULL;
	}
	buf_chomp(&io.out);
	return buf_take(&io.out);
}

/* Ctrl-C and Ctrl-\ belong to the editor while it runs. */
static int run_editor(const char *command, const char *dir, const char *path, struct err *err)
{
	AUTO_FREE char *script = xasprintf("%s \"$@\"", command);
	struct spawn spawn = {
		.argv = ARGV("/bin/sh", "-c", script, command, path),
		.dir = dir,
		.fds = { STDIN_FILENO, STDERR_FILENO, STDERR_FILENO },
		.fd_count = 3,
		.outlives_us = true, /* to save its own work when the window closes */
	};
	sighandler_t on_interrupt = signal(SIGINT, SIG_IGN);
	sighandler_t on_quit = signal(SIGQUIT, SIG_IGN);
	pid_t pid = spawn_start(&spawn, err);
	int status = pid < 0 ? -1 : spawn_wait(pid, err);

	signal(SIGINT, on_interrupt);
	signal(SIGQUIT, on_quit);
	if (status > 0)
		return err_set(err, "the editor (%s) exited with status %d", command, status);
	return status;
}

/* Replaces text with what the user made of it. */
static int edit(const struct editor *editor, const char *dir, const char *name, struct buf *text,
		struct err *err)
{
	AUTO_FREE char *command = find_editor(editor->checkout, err);
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	if (!command || dir_make(dir, 0700, err) < 0 ||
	    file_write(path, text->data, text->len, 0600, err) < 0 ||
	    run_editor(command, dir, path, err) < 0)
		return -1;
	buf_truncate(text, 0);
	if (file_read(path, EDITED_MAX, text, err) < 0)
		return -1;
	if (memchr(buf_str(text), '\0', text->len))
		return err_set(err, "the editor wrote a NUL byte; have it save as UTF-8");
	return 0;
}

/* What the user had written when an earlier editor, or its window, was killed; or NULL. */
static char *recover_message(const char *dir, const char *mark)
{
	AUTO_FREE char *path = xasprintf("%s/" MESSAGE_FILE, dir);
	AUTO(buf_free) struct buf text = { 0 };
	struct err ignored;

	if (file_read(path, EDITED_MAX, &text, &ignored) < 0)
		return NULL;
	return editor_text_read_message(cursor_over(text.data, text.len), mark);
}

int editor_write_message(const struct editor *editor, struct pick *pick, int commit,
			 struct err *err)
{
	size_t count = pick_count(pick, commit);
	AUTO_FREE char *title =
		xasprintf("Commit %d holds %zu item%s:", commit, count, plural(count));
	AUTO_FREE char *dir = xasprintf("%s/commit-%d", editor->dir, commit);
	AUTO(message_style_free) struct message_style style = { 0 };
	AUTO_FREE char *recovered = NULL;
	AUTO_FREE char *template = NULL;
	AUTO(strv_free) struct strv files = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO_FREE char *message = NULL;

	if (message_style_read(editor->checkout, pick->draft, &style, err) < 0)
		return -1;
	recovered = recover_message(dir, style.comment);
	template = editor_text_read_message(cursor_over(style.template.data, style.template.len),
					    style.comment);
	if (recovered && template && str_eq(recovered, template))
		str_replace(&recovered, NULL);
	items_by_file(pick, commit, &files);
	editor_text_for_message(recovered ?: pick->messages[commit] ?: style.template.data, style.comment, title, &files, &text);
	if (edit(editor, dir, MESSAGE_FILE, &text, err) < 0)
		return -1;
	message = editor_text_read_message(cursor_over(text.data, text.len), style.comment);
	if (!message)
		return err_set(err, "the message of commit %d is empty", commit);
	if (template && str_eq(message, template))
		return err_set(err, "the message of commit %d is still your commit.template",
			       commit);
	str_replace(&pick->messages[commit], message);
	return dir_remove(dir, err);
}

/* The file stays until the note is saved, so that the next try starts from what was written. */
int editor_write_note(const struct editor *editor, const struct pick *pick, size_t index,
		      struct notes *notes, struct err *err)
{
	const struct item *item = &pick->items[index];
	AUTO_FREE char *dir = xasprintf("%s/note-%s", editor->dir, item->id);
	AUTO_FREE char *path = xasprintf("%s/" NOTE_FILE, dir);
	AUTO(buf_free) struct buf text = { 0 };
	AUTO_FREE char *note = NULL;
	struct err absent;

	if (file_read(path, EDITED_MAX, &text, &absent) == 0)
		note = editor_text_read_note(cursor_over(text.data, text.len));
	buf_free(&text);
	editor_text_for_note(note ?: notes_find(notes, item), item_path(item), &text);
	if (edit(editor, dir, NOTE_FILE, &text, err) < 0)
		return -1;
	free(note);
	note = editor_text_read_note(cursor_over(text.data, text.len));
	if (notes_set(notes, item, note, err) < 0 || notes_save(notes, pick, err) < 0)
		return -1;
	return dir_remove(dir, err);
}

static bool is_same(const struct buf *a, const struct buf *b)
{
	return a->len == b->len && memcmp(buf_str(a), buf_str(b), a->len) == 0;
}

int editor_edit_hunk(const struct editor *editor, struct pick *pick, size_t index, struct buf *text,
		     struct err *err)
{
	AUTO(buf_free) struct buf before = { 0 };
	AUTO(buf_free) struct buf editor_text = { 0 };
	const struct buf *start = text->len > 0 ? text : &before;
	int framed;

	pick_editable(pick, index, &before);
	if (before.len > EDITED_MAX / 2)
		return err_set(err, "this hunk is too large to edit");
	framed = editor_text_for_hunk(cursor_over(start->data, start->len), &editor_text, err);
	buf_free(text);
	if (framed < 0 || edit(editor, editor->dir, HUNK_FILE, &editor_text, err) < 0)
		return -1;
	editor_text_read_hunk(cursor_over(editor_text.data, editor_text.len), text);
	if (strspn(buf_str(text), "\r\n") == text->len || is_same(text, &before))
		return 0;
	/* Pass the text with its comments, so that an error's line number matches the editor's. */
	return pick_edit(pick, index, editor_text.data, editor_text.len, err) < 0 ? -1 : 1;
}
