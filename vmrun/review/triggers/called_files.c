#include "vmrun/review/triggers/called_files.h"

#include <ctype.h>
#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/triggers/manifests.h"
#include "vmrun/review/triggers/treepath.h"

#define WORD_ENDS " \t\r\"'`\\;|&()<>=,:[]{}"
#define QUOTE_ENDS "\"'(){}"

/* How many words, other than options, lie between a runner and the word in hand. */
enum {
	NEXT_TO_RUNNER = 0,
	FAR_FROM_RUNNER = 4
};

struct reading {
	struct calls *calls;
	struct scan *scan;
	const struct caller *caller;

	char *workdir; /* where the last cd went, or NULL */
	bool after_cd;
	size_t distance;
	size_t distance_at_dollar; /* what it was before a $(...) that a path may continue */
};

bool calls_can_go_on(const struct calls *calls)
{
	if (calls->lookups > CALLS_LOOKUPS_MAX)
		scan_give_up(calls->survey->scan, CALLS_LOOKUPS_MAX, "look-ups");
	if (calls->bytes > CALLS_BYTES_MAX)
		scan_give_up(calls->survey->scan, CALLS_BYTES_MAX, "bytes");
	return calls->lookups <= CALLS_LOOKUPS_MAX && calls->bytes <= CALLS_BYTES_MAX;
}

static bool is_one_of(const char *word, const char *const *words)
{
	while (*words && !str_eq(word, *words))
		words++;
	return *words;
}

static void flag(const struct reading *reading, const struct change *change, const char *what)
{
	AUTO_FREE char *reason = xasprintf("%scalled by %s", what, reading->caller->name);

	scan_flag(reading->scan, change, change_path(change), reading->caller->rule, reason);
}

static bool has_script_ending(const struct rules *rules, const char *path)
{
	for (size_t i = 0; i < rules->script_endings.len; i++)
		if (str_ends_with(path, rules->script_endings.items[i]))
			return true;
	return false;
}

static void flag_file(const struct reading *reading, const char *path)
{
	const struct scan *scan = reading->scan;
	AUTO_FREE char *folded = treepath_fold(path);
	struct table_row row = table_get(&scan->by_path, folded);

	for (size_t i = 0; i < row.len; i++) {
		const struct change *change = &scan->changes->items[row.values[i]];

		if (reading->caller->rule->follow == FOLLOW_NAMES ||
		    change->new.mode == GIT_FILEMODE_BLOB_EXECUTABLE ||
		    reading->distance == NEXT_TO_RUNNER ||
		    (reading->distance < FAR_FROM_RUNNER &&
		     has_script_ending(&scan->rules, folded)))
			flag(reading, change, "");
	}
}

/* A folder or a glob stands for the programs in it, but not for the sources. */
static void flag_programs(const struct reading *reading, const char *path)
{
	const struct scan *scan = reading->scan;
	AUTO_FREE char *folded = treepath_fold(path);
	const char *glob = strchr(treepath_name(folded), '*') ? treepath_name(folded) : NULL;
	AUTO_FREE char *folder = glob ? treepath_folder(folded) : xstrdup(folded);
	struct table_row row = table_get(&scan->by_folder, folder);

	reading->calls->lookups += row.len;
	for (size_t i = 0; *folder && i < row.len; i++) {
		const struct change *change = &scan->changes->items[row.values[i]];
		const char *name = treepath_name(change->new.path);

		if ((change->new.mode == GIT_FILEMODE_BLOB_EXECUTABLE ||
		     str_ends_with(name, ".sh")) &&
		    (!glob || fnmatch(glob, name, FNM_CASEFOLD) == 0))
			flag(reading, change, "");
	}
}

static void try_path(const struct reading *reading, const char *folder, const char *word)
{
	const struct strv *endings = &reading->scan->rules.script_endings;
	AUTO_FREE char *joined = treepath_join(folder, word);
	AUTO(strv_free) struct strv hops = { 0 };
	AUTO_FREE char *path = survey_resolve(reading->calls->survey, joined, &hops);

	reading->calls->lookups += 1 + hops.len;
	for (size_t i = 0; i < hops.len; i++)
		flag_file(reading, hops.items[i]);
	if (!path)
		return;
	flag_file(reading, path);
	if (reading->caller->rule->follow == FOLLOW_NAMES)
		flag_programs(reading, path);
	/* As in `node scripts/setup`. */
	for (size_t i = 0; reading->distance == NEXT_TO_RUNNER && i < endings->len; i++) {
		AUTO_FREE char *longer = xasprintf("%s%s", path, endings->items[i]);

		reading->calls->lookups++;
		flag_file(reading, longer);
	}
}

/* A word may count from the caller's folder, from any above it, or from where a cd went. */
static void try_folders(const struct reading *reading, const char *word)
{
	AUTO_FREE char *folder = xstrdup(reading->caller->folder);
	AUTO_FREE char *moved = reading->workdir ? treepath_join(reading->workdir, word) : NULL;

	/* Most words of a large project are done with here. Names can be folders and globs too. */
	if (reading->caller->rule->follow != FOLLOW_NAMES &&
	    !survey_may_matter(reading->calls->survey, moved ?: word))
		return;
	while (calls_can_go_on(reading->calls)) {
		try_path(reading, folder, word);
		if (moved)
			try_path(reading, folder, moved);
		if (!*folder)
			return;
		*(strrchr(folder, '/') ?: folder) = '\0';
	}
}

/* Drops what stands for one of those folders: a variable, or the checkout's own path. */
static const char *relative_part(const struct reading *reading, const char *word)
{
	const struct checkout *checkout = reading->scan->checkout;

	word += strspn(word, "@+");
	if (*word == '$')
		word += strcspn(word, "/");
	else if (checkout)
		word = str_after(word, checkout->top) ?: word;
	return word + strspn(word, "/");
}

/* As in a hook's `npm run lint`. */
static void try_package_script(const struct reading *reading, const char *name)
{
	const struct scan *scan = reading->scan;
	AUTO_FREE char *what = xasprintf("its script \"%s\" is ", name);
	struct table_row row = table_get(&scan->by_stem, "package");

	for (size_t i = 0; i < row.len && calls_can_go_on(reading->calls); i++) {
		const struct change *change = &scan->changes->items[row.values[i]];
		AUTO(content_free) struct content old = { 0 };
		AUTO(content_free) struct content new = { 0 };
		struct err unreadable;

		reading->calls->bytes++;
		if (strcasecmp(treepath_name(change_path(change)), "package.json") != 0)
			continue;
		if (content_load(scan->repo, &change->old, &old, &unreadable) < 0 ||
		    content_load(scan->repo, &change->new, &new, &unreadable) < 0 ||
		    manifests_script_differs(old.bytes, new.bytes, name))
			flag(reading, change, what);
		reading->calls->bytes += old.bytes.left + new.bytes.left;
	}
}

/* Such as python3 in /usr/bin/python3.11, or in $(PYTHON3). */
static bool is_runner(const struct rules *rules, const char *word)
{
	AUTO_FREE char *name = treepath_fold(treepath_name(word + strspn(word, "@+$")));
	char *dot = strchr(name, '.');

	if (dot && isdigit((unsigned char)dot[1]))
		*dot = '\0';
	return strset_has(&rules->runners, name);
}

static void read_word(struct reading *reading, const char *word)
{
	const char *path = relative_part(reading, word);

	if (*word == '/' || *word == '$') {
		reading->distance = MIN(reading->distance, reading->distance_at_dollar);
		reading->distance_at_dollar = *path ? FAR_FROM_RUNNER : reading->distance;
	}
	/* Each word is tried from the top too, so a cd that we cannot follow loses nothing. */
	if (reading->after_cd && *path && !str_eq(path, "dirname")) {
		str_replace(&reading->workdir, path);
		reading->after_cd = false;
	} else if (*path && !str_eq(path, ".")) {
		try_folders(reading, path);
	}
	reading->after_cd |= is_one_of(word, ARGV("cd", "pushd", "working-directory", "cwd"));
	if (is_runner(&reading->scan->rules, word))
		reading->distance = NEXT_TO_RUNNER;
	else if (*word != '-')
		reading->distance++;
}

static void read_words(struct reading *reading, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	char *rest = copy;

	for (const char *word; (word = strsep(&rest, WORD_ENDS));)
		if (*word && strlen(word) < PATH_MAX && calls_can_go_on(reading->calls))
			read_word(reading, word);
}

/* A name with a space in it is quoted, and so is only found whole. */
static void read_quoted(struct reading *reading, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	char *rest = copy;

	for (const char *part; (part = strsep(&rest, QUOTE_ENDS));) {
		struct reading quoted = *reading;

		quoted.distance = FAR_FROM_RUNNER - 1;
		if (part > copy && *part != ' ' && strchr(part, ' ') && strlen(part) < PATH_MAX)
			try_folders(&quoted, relative_part(reading, part));
	}
}

/* Scripts' names have colons in them, at which read_words() would cut. */
static void read_package_scripts(const struct reading *reading, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	bool after_manager = false;
	char *rest = copy;

	for (const char *word; (word = strsep(&rest, " \t\r\"'`;|&()"));) {
		if (after_manager && *word)
			try_package_script(reading, word);
		after_manager |= is_one_of(word, ARGV("npm", "pnpm", "yarn", "bun"));
	}
}

static void read_line(struct reading *reading, const char *line)
{
	line += strspn(line, " \t");
	if (line[0] == '#' && line[1] != '!')
		return;
	read_words(reading, line);
	read_quoted(reading, line);
	if (reading->caller->rule->follow == FOLLOW_NAMES)
		read_package_scripts(reading, line);
	reading->after_cd = false;
	reading->distance_at_dollar = FAR_FROM_RUNNER;
}

void calls_follow(struct calls *calls, const struct caller *caller)
{
	AUTO(strv_free) struct strv lines = { 0 };
	struct reading reading = {
		.calls = calls,
		.scan = calls->survey->scan,
		.caller = caller,
		.distance = FAR_FROM_RUNNER,
		.distance_at_dollar = FAR_FROM_RUNNER,
	};
	struct cursor text = document_unmark(caller->text);

	calls->bytes += text.left;
	if (text.left > 0)
		strv_split(&lines, text.at, text.left, '\n');
	for (size_t i = 0; calls_can_go_on(calls) && i < lines.len; i++)
		read_line(&reading, lines.items[i]);
	free(reading.workdir);
}
