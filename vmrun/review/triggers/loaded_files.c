/* Finds the changed files that a manifest or a tool's settings load. */
#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/triggers/called_files.h"
#include "vmrun/review/triggers/manifests.h"
#include "vmrun/review/triggers/treepath.h"

#define QUOTES "\n\r\"'`"
#define WORD_ENDS QUOTES " \t;|&()<>=,:[]{}$"

struct search {
	struct referrers *referrers;
	const struct caller *caller;
	bool of_folders;
};

/*
 * Whether a rule already checks the file's content. Such a file is not flagged just for being
 * loaded, as when a bundler's settings import package.json for its version.
 */
static bool has_content_rule(const struct scan *scan, const char *folded)
{
	struct matches matches;

	patterns_match(&scan->rules.patterns, folded, false, &matches);
	for (size_t i = 0; i < matches.len; i++)
		if (manifests_checks_content(matches.rules[i]))
			return true;
	return false;
}

static void flag_file(const struct search *search, const char *path, const char *ending)
{
	struct scan *scan = search->referrers->scan;
	AUTO_FREE char *whole = xasprintf("%s%s", path, ending);
	AUTO_FREE char *folded = treepath_fold(whole);
	struct multimap_row row = multimap_get(&scan->by_path, folded);

	search->referrers->lookups++;
	for (size_t i = 0; i < row.len && !has_content_rule(scan, folded); i++) {
		const struct change *change = row.values[i];
		AUTO_FREE char *reason = xasprintf("loaded by %s", search->caller->name);

		scan_flag(scan, change, change_path(change), search->caller->rule, reason);
	}
}

static void flag_module(const struct search *search, char *path)
{
	const struct rules *rules = &search->referrers->scan->rules;

	flag_file(search, path, "");
	/* TypeScript imports a.ts as a.js. */
	if (str_ends_with(path, ".js") || str_ends_with(path, ".mjs"))
		*strrchr(path, '.') = '\0';
	for (size_t i = 0; i < rules->script_endings.len; i++)
		flag_file(search, path, rules->script_endings.items[i]);
	for (size_t i = 0; i < rules->module_endings.len; i++)
		flag_file(search, path, rules->module_endings.items[i]);
}

static void flag_folder(const struct search *search, const char *path)
{
	const struct scan *scan = search->referrers->scan;
	AUTO_FREE char *folded = treepath_fold(path);
	AUTO_FREE char *start = xasprintf("%s/", folded);

	for (size_t i = scan_first_from(scan, start);
	     i < scan->paths.len && str_after(scan->paths.items[i], start); i++)
		flag_file(search, scan->paths.items[i], "");
}

static void try_path(const struct search *search, const char *folder, const char *name)
{
	AUTO_FREE char *joined = treepath_join(folder, name);
	AUTO(strv_free) struct strv followed = { 0 };
	AUTO_FREE char *path = referrers_resolve(search->referrers, joined, &followed);

	search->referrers->lookups++;
	for (size_t i = 0; i < followed.len; i++)
		flag_file(search, followed.items[i], "");
	/* A setting that names the whole project would flag every file, so it is ignored. */
	if (!path || !*path || str_eq(path, search->caller->folder))
		return;
	if (search->of_folders)
		flag_folder(search, path);
	else
		flag_module(search, path);
}

static void try_name(const struct search *search, const char *name)
{
	const struct caller *caller = search->caller;
	const struct strv *roots = &caller->rule->schema->roots;

	name += strspn(name, "/");
	if (!*name || !referrers_within_limits(search->referrers) ||
	    (!search->of_folders && !referrers_may_reach(search->referrers, name)))
		return;
	try_path(search, caller->folder, name);
	if (!search->of_folders && *caller->folder)
		try_path(search, "", name);
	for (size_t i = 0; i < roots->len; i++) {
		AUTO_FREE char *root = treepath_join(caller->folder, roots->items[i]);

		try_path(search, root, search->of_folders && str_eq(name, "true") ? "." : name);
	}
}

static void replace_with_slash(char *word, char separator)
{
	while ((word = strchr(word, separator)))
		*word = '/';
}

static void try_word(const struct search *search, char *word)
{
	bool has_backslash = strchr(word, '\\');
	char *last;

	replace_with_slash(word, '\\');
	try_name(search, word);
	/* A PHP class, whose first names may stand for a root. */
	for (const char *rest = word; has_backslash && (rest = strchr(rest, '/')); rest++) {
		search->referrers->bytes += strlen(rest);
		try_name(search, rest);
	}
	/* A Python module. */
	if (strchr(word, '/') || !strchr(word, '.') || search->of_folders)
		return;
	replace_with_slash(word, '.');
	try_name(search, word);
	/* Or a class in a Python module, as in tools.build.Command. */
	last = strrchr(word, '/');
	if (isupper((unsigned char)last[1])) {
		*last = '\0';
		try_name(search, word);
	}
}

static void try_words(const struct search *search, const char *text, const char *ends)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;

	for (char *word; (word = strsep(&rest, ends));)
		if (*word && strlen(word) < PATH_MAX && referrers_within_limits(search->referrers))
			try_word(search, word);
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

	document_split(text, '\n', &lines);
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

static void follow(const struct search *search, json_t *document, const struct strv *keys)
{
	bool has_keys = format_has_keys(search->caller->rule->schema->format);
	AUTO(json_decref_ptr) json_t *found = document_find(document, keys);
	AUTO(strv_free) struct strv words = { 0 };
	AUTO(buf_free) struct buf values = { 0 };

	/* A tool may accept what our reader does not, so then each key's last name is a word. */
	for (size_t i = 0; !document && i < keys->len; i++) {
		const char *dot = has_keys ? strrchr(keys->items[i], '.') : NULL;

		strv_push(&words, dot ? dot + 1 : keys->items[i]);
	}
	if (words.len > 0)
		list_values(search->caller->text, &words, &values);
	document_list(found, &values);
	search->referrers->bytes += values.len;
	try_words(search, buf_str(&values), WORD_ENDS);
	try_words(search, buf_str(&values), QUOTES); /* for names with spaces */
}

void loaded_files_flag(struct referrers *referrers, const struct caller *caller, json_t *document)
{
	const struct schema *schema = caller->rule->schema;

	follow(&(struct search){ referrers, caller, false }, document, &schema->loads);
	follow(&(struct search){ referrers, caller, true }, document, &schema->folders);
}
