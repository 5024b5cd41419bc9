#include "vmrun/review/triggers/loaded_files.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/triggers/manifests.h"
#include "vmrun/review/triggers/treepath.h"

#define QUOTES "\n\r\"'`"
#define WORD_ENDS QUOTES " \t;|&()<>=,:[]{}$"

struct loading {
	struct calls *calls;
	const struct caller *caller;
	bool of_folders;
};

/* As package.json does, when a bundler's settings import it for its version. */
static bool has_narrow_rule(const struct scan *scan, const char *folded)
{
	struct matches matches;

	patterns_match(&scan->rules.patterns, folded, false, &matches);
	for (size_t i = 0; i < matches.len; i++)
		if (manifests_is_narrow(matches.rules[i]))
			return true;
	return false;
}

static void flag_file(const struct loading *loading, const char *path, const char *ending)
{
	struct scan *scan = loading->calls->survey->scan;
	AUTO_FREE char *whole = xasprintf("%s%s", path, ending);
	AUTO_FREE char *folded = treepath_fold(whole);
	struct table_row row = table_get(&scan->by_path, folded);

	loading->calls->lookups++;
	for (size_t i = 0; i < row.len && !has_narrow_rule(scan, folded); i++) {
		const struct change *change = &scan->changes->items[row.values[i]];
		AUTO_FREE char *reason = xasprintf("loaded by %s", loading->caller->name);

		scan_flag(scan, change, change_path(change), loading->caller->rule, reason);
	}
}

static void flag_module(const struct loading *loading, char *path)
{
	const struct rules *rules = &loading->calls->survey->scan->rules;

	flag_file(loading, path, "");
	/* TypeScript imports a.ts as a.js. */
	if (str_ends_with(path, ".js") || str_ends_with(path, ".mjs"))
		*strrchr(path, '.') = '\0';
	for (size_t i = 0; i < rules->script_endings.len; i++)
		flag_file(loading, path, rules->script_endings.items[i]);
	for (size_t i = 0; i < rules->module_endings.len; i++)
		flag_file(loading, path, rules->module_endings.items[i]);
}

static void flag_folder(const struct loading *loading, const char *path)
{
	const struct scan *scan = loading->calls->survey->scan;
	AUTO_FREE char *folded = treepath_fold(path);
	AUTO_FREE char *start = xasprintf("%s/", folded);

	for (size_t i = scan_first_from(scan, start);
	     i < scan->paths.len && str_after(scan->paths.items[i], start); i++)
		flag_file(loading, scan->paths.items[i], "");
}

static void try_path(const struct loading *loading, const char *folder, const char *name)
{
	AUTO_FREE char *joined = treepath_join(folder, name);
	AUTO(strv_free) struct strv hops = { 0 };
	AUTO_FREE char *path = survey_resolve(loading->calls->survey, joined, &hops);

	loading->calls->lookups++;
	for (size_t i = 0; i < hops.len; i++)
		flag_file(loading, hops.items[i], "");
	/* All of the project is no folder of tools. */
	if (!path || !*path || str_eq(path, loading->caller->folder))
		return;
	if (loading->of_folders)
		flag_folder(loading, path);
	else
		flag_module(loading, path);
}

static void try_name(const struct loading *loading, const char *name)
{
	const struct caller *caller = loading->caller;
	const struct strv *roots = &caller->rule->schema->roots;

	name += strspn(name, "/");
	if (!*name || !calls_can_go_on(loading->calls) ||
	    (!loading->of_folders && !survey_may_matter(loading->calls->survey, name)))
		return;
	try_path(loading, caller->folder, name);
	if (!loading->of_folders && *caller->folder)
		try_path(loading, "", name);
	for (size_t i = 0; i < roots->len; i++) {
		AUTO_FREE char *root = treepath_join(caller->folder, roots->items[i]);

		try_path(loading, root, loading->of_folders && str_eq(name, "true") ? "." : name);
	}
}

static void slash(char *word, char separator)
{
	while ((word = strchr(word, separator)))
		*word = '/';
}

static void try_word(const struct loading *loading, char *word)
{
	bool has_backslash = strchr(word, '\\');
	char *last;

	slash(word, '\\');
	try_name(loading, word);
	/* A PHP class, whose first names may stand for a root. */
	for (const char *rest = word; has_backslash && (rest = strchr(rest, '/')); rest++) {
		loading->calls->bytes += strlen(rest);
		try_name(loading, rest);
	}
	/* A Python module. */
	if (strchr(word, '/') || !strchr(word, '.') || loading->of_folders)
		return;
	slash(word, '.');
	try_name(loading, word);
	/* Or a class in one, as in tools.build.Command. */
	last = strrchr(word, '/');
	if (isupper((unsigned char)last[1])) {
		*last = '\0';
		try_name(loading, word);
	}
}

static void try_words(const struct loading *loading, const char *text, const char *ends)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;

	for (char *word; (word = strsep(&rest, ends));)
		if (*word && strlen(word) < PATH_MAX && calls_can_go_on(loading->calls))
			try_word(loading, word);
}

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* What follows the first place where line has the word, whole, or NULL. */
static const char *after_word(const char *line, const char *word)
{
	size_t len = strlen(word);

	for (const char *at = line; len > 0 && (at = strstr(at, word)); at++)
		if (!(at > line && is_in_word(at[-1]) && is_in_word(*word)) &&
		    !(is_in_word(word[len - 1]) &&
		      (is_in_word(at[len]) || at[len] == '.' || at[len] == '-')))
			return at + len;
	return NULL;
}

/*
 * A word's value is the rest of its line, and the lines below that are indented further or are a
 * YAML list. That holds in INI, YAML, XML and most code, so none of them is parsed.
 */
static void list_values(struct cursor text, const struct strv *words, struct buf *out)
{
	AUTO(strv_free) struct strv lines = { 0 };
	size_t open_indent = SIZE_MAX;

	text = document_unmark(text);
	if (text.left > 0)
		strv_split(&lines, text.at, text.left, '\n');
	for (size_t i = 0; i < lines.len; i++) {
		size_t indent = strspn(lines.items[i], " \t\r");
		const char *line = lines.items[i] + indent;

		if (!*line || str_after(line, "//") || (*line == '#' && line[1] != '['))
			continue;
		if (indent > open_indent || (indent == open_indent && str_after(line, "- "))) {
			buf_printf(out, "%s\n", line);
			continue;
		}
		open_indent = SIZE_MAX;
		for (size_t j = 0; j < words->len; j++) {
			const char *value = after_word(line, words->items[j]);

			if (value) {
				buf_printf(out, "%s\n", value);
				open_indent = indent;
			}
		}
	}
}

static void follow(const struct loading *loading, json_t *document, const struct strv *keys)
{
	bool has_keys = format_points_by_keys(loading->caller->rule->schema->format);
	AUTO(json_decref_ptr) json_t *found = document_find(document, keys);
	AUTO(strv_free) struct strv words = { 0 };
	AUTO(buf_free) struct buf values = { 0 };

	/* A tool may accept what our reader does not, so then each key's last name is a word. */
	for (size_t i = 0; !document && i < keys->len; i++) {
		const char *dot = has_keys ? strrchr(keys->items[i], '.') : NULL;

		strv_push(&words, dot ? dot + 1 : keys->items[i]);
	}
	if (words.len > 0)
		list_values(loading->caller->text, &words, &values);
	document_list(found, &values);
	loading->calls->bytes += values.len;
	try_words(loading, buf_str(&values), WORD_ENDS);
	try_words(loading, buf_str(&values), QUOTES); /* for names with spaces */
}

void loads_follow(struct calls *calls, const struct caller *caller, json_t *document)
{
	const struct schema *schema = caller->rule->schema;

	follow(&(struct loading){ calls, caller, false }, document, &schema->loads);
	follow(&(struct loading){ calls, caller, true }, document, &schema->folders);
}
