#include "vmrun/review/draft/hunks.h"

#include "common/base/alloc.h"
#include "vmrun/state/project/libgit.h"

/* One of the two texts, and how many of its lines have been read. */
struct text {
	struct cursor rest;
	size_t lines;
};

struct collector {
	struct text old;
	struct text new;
	struct hunk_list *out;
};

static const git_diff_options options = {
	.version = GIT_DIFF_OPTIONS_VERSION,
	.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC,
	.context_lines = HUNK_CONTEXT_LINES,
};

struct cursor line_take(struct cursor *text)
{
	struct cursor line = { 0 };

	if (cursor_until(text, '\n', &line))
		line.left++;
	else
		cursor_bytes(text, text->left, &line);
	return line;
}

static struct cursor read_line(struct text *text)
{
	text->lines++;
	return line_take(&text->rest);
}

/* Returns how many lines come before the hunk. For an empty range, git gives the line before it. */
static size_t skip_to(struct text *text, int start, int count)
{
	size_t before = count > 0 ? start - 1 : start;

	while (text->lines < before)
		read_line(text);
	return before;
}

static char *find_heading(const git_diff_hunk *found)
{
	const char *end = strstr(found->header, " @@ ");
	const char *heading = end ? end + strlen(" @@ ") : NULL;

	return heading ? xstrndup(heading, strcspn(heading, "\n")) : NULL;
}

static int add_hunk(const git_diff_delta *delta, const git_diff_hunk *found, void *context)
{
	struct collector *collector = context;
	struct hunk hunk = {
		.old_start = skip_to(&collector->old, found->old_start, found->old_lines),
		.new_start = skip_to(&collector->new, found->new_start, found->new_lines),
		.lines = xcalloc((size_t)found->old_lines + found->new_lines, sizeof(struct line)),
		.heading = find_heading(found),
	};

	(void)delta;
	ARRAY_PUSH(collector->out->items, collector->out->len, hunk);
	return 0;
}

/* The text is taken from the caller's bytes, since libgit2's lasts only for this call. */
static int add_line(const git_diff_delta *delta, const git_diff_hunk *found,
		    const git_diff_line *line, void *context)
{
	struct collector *collector = context;
	struct hunk *hunk = &collector->out->items[collector->out->len - 1];
	struct text *from = line->origin == '+' ? &collector->new : &collector->old;

	(void)delta;
	(void)found;
	if (line->origin == ' ')
		read_line(&collector->new);
	if (line->origin == ' ' || line->origin == '+' || line->origin == '-')
		hunk->lines[hunk->len++] = (struct line){ line->origin, read_line(from) };
	return 0;
}

int hunks_between(struct cursor old, struct cursor new, struct hunk_list *out, struct err *err)
{
	struct collector collector = { .old.rest = old, .new.rest = new, .out = out };

	*out = (struct hunk_list){ 0 };
	if (libgit_init(err) < 0)
		return -1;
	if (git_diff_buffers(old.at, old.left, NULL, new.at, new.left, NULL, &options, NULL, NULL,
			     add_hunk, add_line, &collector) < 0) {
		hunk_list_free(out);
		return err_git(err, "cannot compare two texts");
	}
	return 0;
}

static const git_blob *text_blob(const struct content *content)
{
	return content->kind == CONTENT_TEXT ? content->blob : NULL;
}

/* libgit2 would hash a buffer, but knows a blob's id. With no path, it reads no attributes. */
int hunks_between_files(const struct content *old, const struct content *new, struct hunk_list *out,
			struct err *err)
{
	struct collector collector = { .old.rest = old->bytes, .new.rest = new->bytes, .out = out };

	*out = (struct hunk_list){ 0 };
	if (git_diff_blobs(text_blob(old), "", text_blob(new), "", &options, NULL, NULL, add_hunk,
			   add_line, &collector) < 0) {
		hunk_list_free(out);
		return err_git(err, "cannot compare two files");
	}
	return 0;
}

void hunk_list_free(struct hunk_list *list)
{
	for (size_t i = 0; i < list->len; i++) {
		free(list->items[i].lines);
		free(list->items[i].heading);
	}
	free(list->items);
	*list = (struct hunk_list){ 0 };
}
