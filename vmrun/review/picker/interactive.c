#include "vmrun/review/picker/interactive.h"

#include "common/base/alloc.h"
#include "vmrun/review/picker/editor.h"
#include "vmrun/review/picker/screens.h"

#define PATCH_ROWS_MIN 5

/* What a key leads to, unless it fails with -1. */
enum step {
	STEP_ASK,  /* the same question */
	STEP_SHOW, /* whatever is at walk->at */
	STEP_QUIT,
	STEP_DONE,
};

struct walk {
	struct pick *pick;
	struct progress *progress;
	const struct target *target;
	struct editor editor;
	struct prompt *prompt;
	struct page *page;

	size_t at; /* an item, or pick->len for the overview */
	int last_choice;
	bool revisiting; /* the skipped items */
};

/* A choice carried over from an older commit may take a flagged file that has since changed. */
static bool lacks_yes(const struct walk *walk, const struct item *item)
{
	return item_is_taken(item) && progress_needs_yes(walk->progress, item);
}

static size_t next_question(const struct walk *walk, size_t from)
{
	for (; from < walk->pick->len; from++) {
		const struct item *item = &walk->pick->items[from];

		if (item->choice == CHOICE_OPEN || lacks_yes(walk, item) ||
		    (walk->revisiting && item->choice == CHOICE_SKIP))
			break;
	}
	return from;
}

static int go_to(struct walk *walk, size_t index)
{
	walk->at = index;
	return STEP_SHOW;
}

static int refuse(struct walk *walk, const char *why)
{
	render_line(walk->page, STYLE_WARNING, "%s", why);
	return STEP_ASK;
}

static bool gets_yes(struct walk *walk, const struct item *item)
{
	AUTO_FREE char *flag = item_describe_flag(item->finding);

	render_line(walk->page, STYLE_WARNING, "%s is flagged: %s", item_path(item), flag);
	if (!prompt_confirm(walk->prompt,
			    "Take changes to it? Capital Y for yes, any other key for no: ", 'Y'))
		return false;
	progress_accept(walk->progress, item);
	return true;
}

/* Gives one choice to the items from this one up to end, which are of one file. */
static int choose(struct walk *walk, int choice, size_t end, struct err *err)
{
	struct item *items = walk->pick->items;
	size_t count = end - walk->at;

	if (choice > 0 && progress_needs_yes(walk->progress, &items[walk->at]) &&
	    !gets_yes(walk, &items[walk->at]))
		return refuse(walk, "Not taken.");
	for (size_t i = walk->at; i < end; i++)
		items[i].choice = choice;
	walk->last_choice = choice;
	if (choice > 0)
		walk->progress->last_commit = choice;
	if (progress_save(walk->progress, walk->pick, err) < 0)
		return -1;
	render_styled(walk->page, choice > 0 ? STYLE_ADDED : STYLE_REMOVED, "-> %s",
		      view_choice(choice).text);
	if (count > 1)
		buf_printf(&walk->page->text, " (%zu items)", count);
	buf_puts(&walk->page->text, "\n");
	return go_to(walk, next_question(walk, end));
}

static int split(struct walk *walk, struct err *err)
{
	size_t parts;

	if (!pick_can_split(walk->pick, walk->at))
		return refuse(walk, "Only an unedited hunk with unchanged lines between its "
				    "changes can be split.");
	parts = pick_split(walk->pick, walk->at);
	/* Whoever splits a hunk wants to be asked about each part. */
	for (size_t i = 0; i < parts; i++)
		walk->pick->items[walk->at + i].choice = CHOICE_OPEN;
	render_line(walk->page, STYLE_POSITION, "-> split into %zu", parts);
	return progress_save(walk->progress, walk->pick, err) < 0 ? -1 : STEP_SHOW;
}

static int edit(struct walk *walk, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct err refusal;
	int changed;

	if (walk->pick->items[walk->at].kind != ITEM_HUNK)
		return refuse(walk, "Only a hunk of text can be edited.");
	for (;;) {
		prompt_close(walk->prompt);
		changed = editor_edit_hunk(&walk->editor, walk->pick, walk->at, &text, &refusal);
		if ((changed > 0 && progress_save(walk->progress, walk->pick, err) < 0) ||
		    prompt_open(walk->prompt, err) < 0)
			return -1;
		if (changed >= 0)
			break;
		view_error(walk->page, &refusal);
		if (text.len == 0)
			return STEP_ASK;
		render_styled(walk->page, STYLE_HEADING,
			      "e to correct your edit, any other key to forget it: ");
		if (prompt_ask(walk->prompt) != 'e')
			break;
	}
	render_line(walk->page, STYLE_POSITION, "-> %s", changed > 0 ? "edited" : "not changed");
	return STEP_SHOW;
}

static int obey_on_item(struct walk *walk, int key, struct err *err)
{
	size_t next = walk->at + 1;

	switch (key) {
	case '1' ... '9':
		return choose(walk, key - '0', next, err);
	case KEY_ENTER:
	case 'y':
		return choose(walk, walk->progress->last_commit, next, err);
	case 'n':
		return choose(walk, CHOICE_SKIP, next, err);
	case 'd':
		return choose(walk, CHOICE_DROP, next, err);
	case 'a':
		return choose(walk, walk->last_choice, items_file_end(walk->pick, walk->at), err);
	case 's':
		return split(walk, err);
	case 'e':
		return edit(walk, err);
	case 'b':
		return walk->at > 0 ? go_to(walk, walk->at - 1)
				    : refuse(walk, "This is the first item.");
	case 'f':
		return go_to(walk, next);
	case 'o':
		return go_to(walk, walk->pick->len);
	case ' ':
		return STEP_SHOW;
	case '?':
	case 'h':
		view_help(walk->page);
		return STEP_ASK;
	case 'q':
	case KEY_INTERRUPT:
		return STEP_QUIT;
	default:
		return STEP_ASK;
	}
}

/* Offers only the keys that apply here. */
static void offer_on_item(struct walk *walk)
{
	const struct pick *pick = walk->pick;
	AUTO(buf_free) struct buf keys = { 0 };

	buf_puts(&keys, "n skip, d drop, ");
	if (pick_can_split(pick, walk->at))
		buf_puts(&keys, "s split, ");
	if (pick->items[walk->at].kind == ITEM_HUNK)
		buf_puts(&keys, "e edit, ");
	if (items_file_end(pick, walk->at) > walk->at + 1)
		buf_printf(&keys, "a rest of file (%s), ", view_choice(walk->last_choice).text);
	render_line(walk->page, STYLE_FAINT, "%sb back, q quit", keys.data);
}

static int ask_about_item(struct walk *walk, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct extent room = prompt_extent();
	struct cursor patch;
	int step = STEP_ASK;

	item_render(&walk->pick->items[walk->at], walk->page->colour, &text);
	patch = cursor_over(text.data, text.len);
	room.rows = MAX(room.rows, PATCH_ROWS_MIN + VIEW_FRAME_ROWS) - VIEW_FRAME_ROWS;
	view_heading(walk->page, walk->pick, walk->at, room.columns);
	view_patch(walk->page, &patch, room);
	view_tally(walk->page, walk->pick);
	offer_on_item(walk);
	while (step == STEP_ASK) {
		int key;

		render_styled(walk->page, STYLE_HEADING,
			      "Into which commit? [1-9, Enter for %d, ? for help] ",
			      walk->progress->last_commit);
		key = prompt_ask(walk->prompt);
		if (key == ' ' && patch.left > 0)
			view_patch(walk->page, &patch, room);
		else
			step = obey_on_item(walk, key, err);
	}
	return step;
}

static int write_messages(struct walk *walk, bool all, struct err *err)
{
	struct pick *pick = walk->pick;

	prompt_close(walk->prompt);
	for (int commit = 1; commit <= PICK_COMMITS_MAX; commit++) {
		if (pick_count(pick, commit) == 0 || (pick->messages[commit] && !all))
			continue;
		if (editor_write_message(&walk->editor, pick, commit, err) < 0 ||
		    progress_save(walk->progress, pick, err) < 0)
			return -1;
	}
	return STEP_DONE;
}

static bool new_flags_get_yes(struct walk *walk, const struct finding_list *flags)
{
	if (flags->len == 0)
		return true;
	render_line(walk->page, STYLE_PLAIN, "The commits get flags that the review did not show:");
	for (size_t i = 0; i < flags->len; i++) {
		AUTO_FREE char *flag = item_describe_flag(&flags->items[i]);

		render_line(walk->page, STYLE_WARNING, "%s is flagged: %s", flags->items[i].path,
			    flag);
	}
	if (!prompt_confirm(walk->prompt,
			    "Make them? Capital Y for yes, any other key for no: ", 'Y'))
		return false;
	for (size_t i = 0; i < flags->len; i++)
		strv_push(&walk->pick->accepted, flags->items[i].path);
	return true;
}

static int finish(struct walk *walk, bool rewrite, struct err *err)
{
	const struct pick *pick = walk->pick;
	AUTO(series_free) struct series series = SERIES_INIT;
	struct err conflict;
	bool any = false;

	for (size_t i = 0; i < pick->len; i++) {
		if (lacks_yes(walk, &pick->items[i])) {
			refuse(walk, "This flagged file has changed, and needs your yes again.");
			return go_to(walk, i);
		}
		any = any || item_is_taken(&pick->items[i]);
	}
	if (!any)
		return refuse(walk, "No item is in a commit yet.");
	/* Before the messages, which would be written for nothing. */
	if (series_plan(pick, walk->target, &series, &conflict) < 0) {
		view_error(walk->page, &conflict);
		return STEP_ASK;
	}
	if (!new_flags_get_yes(walk, &series.new_flags))
		return refuse(walk, "No commit was made.");
	return write_messages(walk, rewrite, err);
}

static int obey_on_overview(struct walk *walk, int key, struct err *err)
{
	switch (key) {
	case 'c':
	case 'm':
		return finish(walk, key == 'm', err);
	case 'r':
		walk->revisiting = true;
		if (next_question(walk, 0) == walk->pick->len)
			return refuse(walk, "No item is skipped or undecided.");
		return go_to(walk, next_question(walk, 0));
	case 'b':
		return go_to(walk, walk->pick->len - 1);
	case 'g':
		return go_to(walk, 0);
	case 'q':
	case KEY_INTERRUPT:
		return STEP_QUIT;
	default:
		return STEP_ASK;
	}
}

static int ask_on_overview(struct walk *walk, struct err *err)
{
	const struct pick *pick = walk->pick;
	bool has_left = pick_count(pick, CHOICE_SKIP) + pick_count(pick, CHOICE_OPEN) > 0;
	bool has_message = false;
	int step = STEP_ASK;

	for (int commit = 1; commit <= PICK_COMMITS_MAX; commit++)
		has_message = has_message || pick->messages[commit];
	walk->revisiting = false;
	view_overview(walk->page, pick, prompt_extent().columns);
	render_line(walk->page, STYLE_FAINT, "%s%sb back, g first item, q quit",
		    has_message ? "m change messages and commit, " : "",
		    has_left ? "r revisit skipped, " : "");
	while (step == STEP_ASK) {
		render_styled(walk->page, STYLE_HEADING,
			      "Press c to commit to %s: ", walk->target->branch);
		step = obey_on_overview(walk, prompt_ask(walk->prompt), err);
	}
	return step;
}

int walk_run(struct pick *pick, struct progress *progress, const struct target *target,
	     struct err *err)
{
	AUTO(prompt_close) struct prompt prompt = PROMPT_INIT;
	AUTO_FREE char *desk = progress_desk(progress);
	struct walk walk = {
		.pick = pick,
		.progress = progress,
		.target = target,
		.editor = { .checkout = target->checkout, .desk = desk },
		.prompt = &prompt,
		.page = &prompt.page,
		.last_choice = progress->last_commit,
	};
	int step = go_to(&walk, next_question(&walk, 0));

	if (prompt_open(&prompt, err) < 0)
		return -1;
	while (step == STEP_SHOW)
		step = walk.at < pick->len ? ask_about_item(&walk, err)
					   : ask_on_overview(&walk, err);
	return step < 0 ? -1 : step == STEP_DONE;
}
