#include "bridge/hide/globs.h"

#include "bridge/hide/wildmatch.h"
#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

/* A glob that can match nothing is refused, since its author believes that it hides something. */
static int check(const char *text, const struct strv *parts, struct err *err)
{
	if (strlen(text) > HIDE_GLOB_LEN_MAX)
		return err_set(err, "a glob can have at most %d bytes", HIDE_GLOB_LEN_MAX);
	if (text[0] == '!') {
		err_format(err, 0, "'%s' would undo a glob, and what is hidden stays hidden", text);
		return err_hint(err, "For a name that starts with '!', write '\\!'.");
	}
	if (parts->len == 0 || str_after(text, "~/") || strv_contains(parts, ".") ||
	    strv_contains(parts, "..") || str_ends_with(text, "\\")) {
		err_format(err, 0, "'%s' can match nothing in a share", text);
		return err_hint(err, "Write a name, such as '*.pem', or a path from a share's top, "
				     "such as config/keys.");
	}
	return 0;
}

/* Git matches nothing with an unclosed "[". Here it stands for itself, as in a shell. */
static char *escape_open_brackets(const char *part)
{
	struct buf out = { 0 };

	while (*part) {
		size_t len = wildmatch_element_len(part);

		buf_printf(&out, "%s%.*s", len ? "" : "\\", (int)MAX(len, 1), part);
		part += MAX(len, 1);
	}
	return buf_take(&out);
}

int hide_add(struct ignore_list *list, const char *text, struct err *err)
{
	AUTO(strv_free) struct strv parts = { 0 };
	const char *path = str_after(text, "./") ? text + 1 : text;
	struct ignore_rule glob = { .wants_dir = str_ends_with(path, "/") };

	strv_split(&parts, path, strlen(path), '/');
	if (check(text, &parts, err) < 0)
		return -1;
	if (list->len == HIDE_GLOBS_MAX)
		return err_set(err, "a task can have at most %d globs of a kind", HIDE_GLOBS_MAX);
	if (parts.len == 1 && path[0] != '/')
		strv_push(&glob.parts, WILDMATCH_ANY_DIRS);
	/* To hide each entry of a folder is to hide all that lies under it. */
	if (str_eq(parts.items[parts.len - 1], WILDMATCH_ANY_DIRS))
		str_replace(&parts.items[parts.len - 1], "*");
	for (size_t i = 0; i < parts.len; i++)
		strv_push_owned(&glob.parts, escape_open_brackets(parts.items[i]));
	glob.text = xstrdup(text);
	ignore_push(list, glob);
	return 0;
}

int hide_add_all(struct ignore_list *list, const char *const *texts, struct err *err)
{
	for (; *texts; texts++)
		if (hide_add(list, *texts, err) < 0)
			return -1;
	return 0;
}

const char *hide_match(const struct ignore_list *list, const char *const *names, size_t count,
		       bool is_dir)
{
	for (size_t i = 0; count > 0 && i < list->len; i++)
		if ((is_dir || !list->rules[i].wants_dir) &&
		    wildmatch_path(&list->rules[i].parts, names, count, true))
			return list->rules[i].text;
	return NULL;
}

static bool leads_through(const struct strv *parts, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (str_eq(parts->items[i], WILDMATCH_ANY_DIRS))
			return i > 0;
		if (i + 1 == parts->len || !wildmatch_name(parts->items[i], names[i], true))
			return false;
	}
	return true;
}

bool hide_leads_through(const struct ignore_list *list, const char *const *names, size_t count)
{
	for (size_t i = 0; i < list->len; i++)
		if (leads_through(&list->rules[i].parts, names, count))
			return true;
	return false;
}

bool hide_covers(const struct ignore_list *list, const char *path)
{
	AUTO(strv_free) struct strv names = { 0 };

	strv_split(&names, path, strlen(path), '/');
	for (size_t count = 1; count <= names.len; count++)
		if (hide_match(list, strv_array(&names), count,
			       count < names.len || str_ends_with(path, "/")))
			return true;
	return false;
}
