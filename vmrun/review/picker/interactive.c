#include "vmrun/review/picker/interactive.h"

#include "common/base/alloc.h"
#include "vmrun/review/display/quote.h"
#include "vmrun/review/picker/editor.h"
#include "vmrun/review/picker/screens.h"

#define PATCH_ROWS_MIN 5

/* What a key leads to, unless it fails with -1. */
enum step {
	STEP_ASK,  /* ask the same question again */
	STEP_SHOW, /* the item, or the overview, at session->at */
	STEP_QUIT,
	STEP_DONE,
	STEP_TELL,
};

struct session {
	struct pick *pick;
	struct progress *progress;
	const struct target *target;
	struct editor editor;
	struct dialog *dialog;
	struct page *page;

	size_t at; /* an item, or pick->len for the overview */
	int last_choice;
	bool revisiting; /* ask about skipped items too */
};

/* A choice carried over from an older commit may take a flagged file that has since changed. */
static bool lacks_yes(const struct session *session, const struct item *item)
{
	return item_is_taken(item) && progress_needs_yes(session->progress, item);
}

static size_t next_question(const struct session *session, size_t from)
{
	for (; from < session->pick->len; from++) {
		const struct item *item = &session->pick->items[from];

		if (item->choice == CHOICE_UNDECIDED || lacks_yes(session, item) ||
		    (session->revisiting && item->choice == CHOICE_SKIP))
			break;
	}
	return from;
}

static int go_to(struct session *session, size_t index)
{
	session->at = index;
	return STEP_SHOW;
}

static int refuse(struct session *session, const char *why)
{
	render_line(session->page, STYLE_WARNING, "%s", why);
	return STEP_ASK;
}

static bool confirm_flagged_file(struct session *session, const struct item *item)
{
	AUTO_FREE char *flag = item_describe_flag(item->finding);

	render_line(session->page, STYLE_WARNING, "%s is flagged: %s", item_path(item), flag);
	if (!dialog_confirm(session->dialog,
			    "Take changes to it? Capital Y for yes, any other key for no: ", 'Y'))
		return false;
	progress_accept(session->progress, item);
	return true;
}

/* Gives one choice to the current item and those after it, up to end. They are all of one file. */
static int choose(struct session *session, int choice, size_t end, struct err *err)
{
	struct item *items = session->pick->items;
	size_t count = end - session->at;

	if (choice > 0 && progress_needs_yes(session->progress, &items[session->at]) &&
	    !confirm_flagged_file(session, &items[session->at]))
		return refuse(session, "Not taken.");
	for (size_t i = session->at; i < end; i++)
		items[i].choice = choice;
	session->last_choice = choice;
	if (choice > 0)
		session->progress->last_commit = choice;
	if (progress_save(session->progress, session->pick, err) < 0)
		return -1;
	render_styled(session->page, choice > 0 ? STYLE_ADDED : STYLE_REMOVED, "-> %s",
		      screens_choice_name(choice).text);
	if (count > 1)
		buf_printf(&session->page->text, " (%zu items)", count);
	buf_puts(&session->page->text, "\n");
	return go_to(session, next_question(session, end));
}

static int split(struct session *session, struct err *err)
{
	size_t parts;

	if (!pick_can_split(session->pick, session->at))
		return refuse(session, "Only an unedited hunk with unchanged lines between its "
				       "changes can be split.");
	parts = pick_split(session->pick, session->at);
	/* Whoever splits a hunk wants to be asked about each part. */
	for (size_t i = 0; i < parts; i++)
		session->pick->items[session->at + i].choice = CHOICE_UNDECIDED;
	render_line(session->page, STYLE_POSITION, "-> split into %zu", parts);
	return progress_save(session->progress, session->pick, err) < 0 ? -1 : STEP_SHOW;
}

static int edit(struct session *session, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct err refusal;
	int changed;

	if (session->pick->items[session->at].kind != ITEM_HUNK)
		return refuse(session, "Only a hunk of text can be edited.");
	for (;;) {
		dialog_close(session->dialog);
		changed = editor_edit_hunk(&session->editor, session->pick, session->at, &text,
					   &refusal);
		if ((changed > 0 && progress_save(session->progress, session->pick, err) < 0) ||
		    dialog_open(session->dialog, err) < 0)
			return -1;
		if (changed >= 0)
			break;
		screens_error(session->page, &refusal);
		if (text.len == 0)
			return STEP_ASK;
		render_styled(session->page, STYLE_HEADING,
			      "e to correct your edit, any other key to forget it: ");
		if (dialog_ask(session->dialog) != 'e')
			break;
	}
	render_line(session->page, STYLE_POSITION, "-> %s", changed > 0 ? "edited" : "not changed");
	return STEP_SHOW;
}

static int write_note(struct session *session, struct err *err)
{
	struct err refusal;
	int result;

	dialog_close(session->dialog);
	result = editor_write_note(&session->editor, session->pick, session->at,
				   &session->progress->notes, &refusal);
	if (dialog_open(session->dialog, err) < 0)
		return -1;
	if (result == 0)
		return STEP_SHOW;
	screens_error(session->page, &refusal);
	return STEP_ASK;
}

static int handle_item_key(struct session *session, int key, struct err *err)
{
	size_t next = session->at + 1;

	switch (key) {
	case '1' ... '9':
		return choose(session, key - '0', next, err);
	case KEY_ENTER:
	case 'y':
		return choose(session, session->progress->last_commit, next, err);
	case 'n':
		return choose(session, CHOICE_SKIP, next, err);
	case 'd':
		return choose(session, CHOICE_DROP, next, err);
	case 'a':
		return choose(session, session->last_choice,
			      items_file_end(session->pick, session->at), err);
	case 's':
		return split(session, err);
	case 'e':
		return edit(session, err);
	case 't':
		return write_note(session, err);
	case 'b':
		return session->at > 0 ? go_to(session, session->at - 1)
				       : refuse(session, "This is the first item.");
	case 'f':
		return go_to(session, next);
	case 'o':
		return go_to(session, session->pick->len);
	case ' ':
		return STEP_SHOW;
	case '?':
	case 'h':
		screens_help(session->page);
		return STEP_ASK;
	case 'q':
	case KEY_INTERRUPT:
		return STEP_QUIT;
	default:
		return STEP_ASK;
	}
}

/* Offers only the keys that apply here. */
static void show_item_keys(struct session *session)
{
	const struct pick *pick = session->pick;
	AUTO(buf_free) struct buf keys = { 0 };

	buf_puts(&keys, "n skip, d drop, ");
	if (pick_can_split(pick, session->at))
		buf_puts(&keys, "s split, ");
	if (pick->items[session->at].kind == ITEM_HUNK)
		buf_puts(&keys, "e edit, ");
	if (items_file_end(pick, session->at) > session->at + 1)
		buf_printf(&keys, "a rest of file (%s), ",
			   screens_choice_name(session->last_choice).text);
	render_line(session->page, STYLE_FAINT, "%st note, b back, q quit", keys.data);
}

static int ask_about_item(struct session *session, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct window_size room = dialog_window_size();
	struct cursor patch;
	int step = STEP_ASK;

	item_render(&session->pick->items[session->at], session->page->colour, &text);
	patch = cursor_over(text.data, text.len);
	room.rows = MAX(room.rows, PATCH_ROWS_MIN + SCREENS_FRAME_ROWS) - SCREENS_FRAME_ROWS;
	screens_heading(session->page, session->pick, session->at, room.columns);
	screens_notes(session->page, &session->progress->notes, &session->pick->items[session->at]);
	screens_patch(session->page, &patch, room);
	screens_totals(session->page, session->pick);
	show_item_keys(session);
	while (step == STEP_ASK) {
		int key;

		render_styled(session->page, STYLE_HEADING,
			      "Into which commit? [1-9, Enter for %d, ? for help] ",
			      session->progress->last_commit);
		key = dialog_ask(session->dialog);
		if (key == ' ' && patch.left > 0)
			screens_patch(session->page, &patch, room);
		else
			step = handle_item_key(session, key, err);
	}
	return step;
}

static int write_messages(struct session *session, bool all, struct err *err)
{
	struct pick *pick = session->pick;

	dialog_close(session->dialog);
	for (int commit = 1; commit <= PICK_COMMITS_MAX; commit++) {
		if (pick_count(pick, commit) == 0 || (pick->messages[commit] && !all))
			continue;
		if (editor_write_message(&session->editor, pick, commit, err) < 0 ||
		    progress_save(session->progress, pick, err) < 0)
			return -1;
	}
	return STEP_DONE;
}

static bool confirm_new_flags(struct session *session, const struct finding_list *flags)
{
	if (flags->len == 0)
		return true;
	render_line(session->page, STYLE_PLAIN,
		    "The commits get flags that the review did not show:");
	for (size_t i = 0; i < flags->len; i++) {
		AUTO_FREE char *flag = item_describe_flag(&flags->items[i]);

		render_line(session->page, STYLE_WARNING, "%s is flagged: %s", flags->items[i].path,
			    flag);
	}
	if (!dialog_confirm(session->dialog,
			    "Make them? Capital Y for yes, any other key for no: ", 'Y'))
		return false;
	for (size_t i = 0; i < flags->len; i++)
		strv_push(&session->pick->accepted, flags->items[i].path);
	return true;
}

static int finish(struct session *session, bool rewrite, struct err *err)
{
	const struct pick *pick = session->pick;
	AUTO(finding_list_free) struct finding_list new_flags = { 0 };
	struct err conflict;
	bool any = false;

	for (size_t i = 0; i < pick->len; i++) {
		if (lacks_yes(session, &pick->items[i])) {
			refuse(session, "This flagged file has changed, and needs your yes again.");
			return go_to(session, i);
		}
		any = any || item_is_taken(&pick->items[i]);
	}
	if (!any)
		return session->progress->notes.len > 0
			       ? STEP_TELL
			       : refuse(session, "No item is in a commit yet.");
	/* Look for conflicts first, so that the user writes no messages for nothing. */
	if (parts_rehearse(pick, session->target, &new_flags, &conflict) < 0) {
		screens_error(session->page, &conflict);
		return STEP_ASK;
	}
	if (!confirm_new_flags(session, &new_flags))
		return refuse(session, "No commit was made.");
	return write_messages(session, rewrite, err);
}

static int handle_overview_key(struct session *session, int key, struct err *err)
{
	switch (key) {
	case 'c':
	case 'm':
		return finish(session, key == 'm', err);
	case 't':
		return session->progress->notes.len > 0
			       ? STEP_TELL
			       : refuse(session,
					"There is no note. Press t on an item to write one.");
	case 'r':
		session->revisiting = true;
		if (next_question(session, 0) == session->pick->len)
			return refuse(session, "No item is skipped or undecided.");
		return go_to(session, next_question(session, 0));
	case 'b':
		return go_to(session, session->pick->len - 1);
	case 'g':
		return go_to(session, 0);
	case 'q':
	case KEY_INTERRUPT:
		return STEP_QUIT;
	default:
		return STEP_ASK;
	}
}

static int ask_on_overview(struct session *session, struct err *err)
{
	const struct pick *pick = session->pick;
	bool has_left = pick_count(pick, CHOICE_SKIP) + pick_count(pick, CHOICE_UNDECIDED) > 0;
	size_t notes = session->progress->notes.len;
	bool has_message = false;
	int step = STEP_ASK;

	for (int commit = 1; commit <= PICK_COMMITS_MAX; commit++)
		has_message = has_message || pick->messages[commit];
	session->revisiting = false;
	screens_overview(session->page, pick, dialog_window_size().columns);
	if (notes > 0)
		render_line(session->page, STYLE_POSITION,
			    "%zu note%s for the agent, to send after committing, or with t instead",
			    notes, plural(notes));
	render_line(session->page, STYLE_FAINT, "%s%sb back, g first item, q quit",
		    has_message ? "m change messages and commit, " : "",
		    has_left ? "r revisit skipped, " : "");
	while (step == STEP_ASK) {
		render_styled(session->page, STYLE_HEADING,
			      "Press c to commit to %s: ", session->target->branch);
		step = handle_overview_key(session, dialog_ask(session->dialog), err);
	}
	return step;
}

int interactive_pick(struct pick *pick, struct progress *progress, const struct target *target,
		     struct err *err)
{
	AUTO(dialog_close) struct dialog dialog = DIALOG_INIT;
	AUTO_FREE char *editor_dir = progress_editor_dir(progress);
	struct session session = {
		.pick = pick,
		.progress = progress,
		.target = target,
		.editor = { .checkout = target->checkout, .dir = editor_dir },
		.dialog = &dialog,
		.page = &dialog.page,
		.last_choice = progress->last_commit,
	};
	int step = go_to(&session, next_question(&session, 0));

	if (dialog_open(&dialog, err) < 0)
		return -1;
	while (step == STEP_SHOW)
		step = session.at < pick->len ? ask_about_item(&session, err)
					      : ask_on_overview(&session, err);
	if (step < 0)
		return -1;
	return step == STEP_DONE ? PICK_READY : step == STEP_TELL ? PICK_NOTES_ONLY : PICK_LEFT;
}

int interactive_offer_notes(struct notes *notes, const char *task, struct err *err)
{
	AUTO(dialog_close) struct dialog dialog = DIALOG_INIT;
	AUTO_FREE char *message = notes_message(notes);

	if (dialog_open(&dialog, err) < 0)
		return -1;
	buf_puts(&dialog.page.text, "\n");
	quote_text(&dialog.page, message, SIZE_MAX);
	for (;;) {
		int key;

		render_styled(&dialog.page, STYLE_HEADING,
			      "Tell %s this? [y yes, n later, X discard the notes] ", task);
		key = dialog_ask(&dialog);
		if (key == 'X')
			return notes_forget(notes, err);
		if (key == 'y' || key == 'n' || key == 'q' || key == KEY_INTERRUPT)
			return key == 'y';
	}
}
