#include "vmrun/review/triggers/called_files.h"

#include <ctype.h>
#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/triggers/manifests.h"
#include "vmrun/review/triggers/treepath.h"

#define WORD_ENDS " \t\r\"'`\\;|&()<>=,:[]{}"
#define QUOTE_ENDS "\"'(){}"

/*
 * A runner is a word, such as sh or python, that runs a file named after it. A word's distance is
 * how many words, other than options, lie between it and the last runner.
 */
enum {
	NEXT_TO_RUNNER = 0,
	FAR_FROM_RUNNER = 4
};

struct lexer {
	struct referrers *referrers;
	const struct caller *caller;

	char *workdir; /* where the last cd went, or NULL */
	bool after_cd;
	size_t distance;
	size_t distance_at_dollar; /* the distance before a $(...) that a path may continue */
};

static void flag(const struct lexer *lexer, const struct change *change, const char *what)
{
	AUTO_FREE char *reason = xasprintf("%scalled by %s", what, lexer->caller->name);

	scan_flag(lexer->referrers->scan, change, change_path(change), lexer->caller->rule, reason);
}

static bool has_script_ending(const struct rules *rules, const char *path)
{
	for (size_t i = 0; i < rules->script_endings.len; i++)
		if (str_ends_with(path, rules->script_endings.items[i]))
			return true;
	return false;
}

static void flag_file(const struct lexer *lexer, const char *path)
{
	const struct scan *scan = lexer->referrers->scan;
	AUTO_FREE char *folded = treepath_fold(path);
	struct multimap_row row = multimap_get(&scan->by_path, folded);

	for (size_t i = 0; i < row.len; i++) {
		const struct change *change = row.values[i];

		if (lexer->caller->rule->follow == FOLLOW_NAMES ||
		    change->new.mode == GIT_FILEMODE_BLOB_EXECUTABLE ||
		    lexer->distance == NEXT_TO_RUNNER ||
		    (lexer->distance < FAR_FROM_RUNNER && has_script_ending(&scan->rules, folded)))
			flag(lexer, change, "");
	}
}

/* A folder or a glob stands for the programs in it, but not for the sources. */
static void flag_programs(const struct lexer *lexer, const char *path)
{
	const struct scan *scan = lexer->referrers->scan;
	AUTO_FREE char *folded = treepath_fold(path);
	const char *glob = strchr(basename(folded), '*') ? basename(folded) : NULL;
	AUTO_FREE char *folder = glob ? treepath_folder(folded) : xstrdup(folded);
	struct multimap_row row = multimap_get(&scan->by_folder, folder);

	lexer->referrers->lookups += row.len;
	for (size_t i = 0; *folder && i < row.len; i++) {
		const struct change *change = row.values[i];
		const char *name = basename(change->new.path);

		if ((change->new.mode == GIT_FILEMODE_BLOB_EXECUTABLE ||
		     str_ends_with(name, ".sh")) &&
		    (!glob || fnmatch(glob, name, FNM_CASEFOLD) == 0))
			flag(lexer, change, "");
	}
}

static void try_path(const struct lexer *lexer, const char *folder, const char *word)
{
	const struct strv *endings = &lexer->referrers->scan->rules.script_endings;
	AUTO_FREE char *joined = treepath_join(folder, word);
	AUTO(strv_free) struct strv followed = { 0 };
	AUTO_FREE char *path = referrers_resolve(lexer->referrers, joined, &followed);

	lexer->referrers->lookups += 1 + followed.len;
	for (size_t i = 0; i < followed.len; i++)
		flag_file(lexer, followed.items[i]);
	if (!path)
		return;
	flag_file(lexer, path);
	if (lexer->caller->rule->follow == FOLLOW_NAMES)
		flag_programs(lexer, path);
	/* As in `node scripts/setup`. */
	for (size_t i = 0; lexer->distance == NEXT_TO_RUNNER && i < endings->len; i++) {
		AUTO_FREE char *longer = xasprintf("%s%s", path, endings->items[i]);

		lexer->referrers->lookups++;
		flag_file(lexer, longer);
	}
}

/* A word may be relative to the caller's folder, to any folder above it, or to where a cd went. */
static void try_folders(const struct lexer *lexer, const char *word)
{
	AUTO_FREE char *folder = xstrdup(lexer->caller->folder);
	AUTO_FREE char *moved = lexer->workdir ? treepath_join(lexer->workdir, word) : NULL;

	/*
	 * This rules out most words cheaply. It does not suit FOLLOW_NAMES, whose words may be
	 * folders or globs.
	 */
	if (lexer->caller->rule->follow != FOLLOW_NAMES &&
	    !referrers_may_reach(lexer->referrers, moved ?: word))
		return;
	while (referrers_within_limits(lexer->referrers)) {
		try_path(lexer, folder, word);
		if (moved)
			try_path(lexer, folder, moved);
		if (!*folder)
			return;
		*(strrchr(folder, '/') ?: folder) = '\0';
	}
}

/*
 * Drops a leading variable, or the checkout's own path: either may stand for a folder that
 * try_folders() tries.
 */
static const char *relative_part(const struct lexer *lexer, const char *word)
{
	const struct checkout *checkout = lexer->referrers->scan->checkout;

	word += strspn(word, "@+");
	if (*word == '$')
		word += strcspn(word, "/");
	else if (checkout)
		word = str_after(word, checkout->top) ?: word;
	return word + strspn(word, "/");
}

/* As in a hook's `npm run lint`. */
static void try_package_script(const struct lexer *lexer, const char *name)
{
	const struct scan *scan = lexer->referrers->scan;
	AUTO_FREE char *what = xasprintf("its script \"%s\" is ", name);
	struct multimap_row row = multimap_get(&scan->by_stem, "package");

	for (size_t i = 0; i < row.len && referrers_within_limits(lexer->referrers); i++) {
		const struct change *change = row.values[i];
		AUTO(content_free) struct content old = { 0 };
		AUTO(content_free) struct content new = { 0 };
		struct err unreadable;

		lexer->referrers->bytes++;
		if (strcasecmp(basename(change_path(change)), "package.json") != 0)
			continue;
		if (content_load(scan->repo, &change->old, &old, &unreadable) < 0 ||
		    content_load(scan->repo, &change->new, &new, &unreadable) < 0 ||
		    package_scripts_differ(old.bytes, new.bytes, name))
			flag(lexer, change, what);
		lexer->referrers->bytes += old.bytes.left + new.bytes.left;
	}
}

/* Recognises python3 in /usr/bin/python3.11 too, and in $(PYTHON3). */
static bool is_runner(const struct rules *rules, const char *word)
{
	AUTO_FREE char *name = treepath_fold(basename(word + strspn(word, "@+$")));
	char *dot = strchr(name, '.');

	if (dot && isdigit((unsigned char)dot[1]))
		*dot = '\0';
	return strset_has(&rules->runners, name);
}

static void read_word(struct lexer *lexer, const char *word)
{
	const char *path = relative_part(lexer, word);

	if (*word == '/' || *word == '$') {
		lexer->distance = MIN(lexer->distance, lexer->distance_at_dollar);
		lexer->distance_at_dollar = *path ? FAR_FROM_RUNNER : lexer->distance;
	}
	/* Each word is tried from the top too, so a cd that we cannot follow loses nothing. */
	if (lexer->after_cd && *path && !str_eq(path, "dirname")) {
		str_replace(&lexer->workdir, path);
		lexer->after_cd = false;
	} else if (*path && !str_eq(path, ".")) {
		try_folders(lexer, path);
	}
	lexer->after_cd |=
		patterns_match_word(word, ARGV("cd", "pushd", "working-directory", "cwd"));
	if (is_runner(&lexer->referrers->scan->rules, word))
		lexer->distance = NEXT_TO_RUNNER;
	else if (*word != '-')
		lexer->distance++;
}

static void read_words(struct lexer *lexer, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	char *rest = copy;

	for (const char *word; (word = strsep(&rest, WORD_ENDS));)
		if (*word && strlen(word) < PATH_MAX && referrers_within_limits(lexer->referrers))
			read_word(lexer, word);
}

/* A name with a space in it is quoted, and so is only found whole. */
static void read_quoted(struct lexer *lexer, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	char *rest = copy;

	for (const char *part; (part = strsep(&rest, QUOTE_ENDS));) {
		struct lexer quoted = *lexer;

		quoted.distance = FAR_FROM_RUNNER - 1;
		if (part > copy && *part != ' ' && strchr(part, ' ') && strlen(part) < PATH_MAX)
			try_folders(&quoted, relative_part(lexer, part));
	}
}

/* A separate pass, since npm scripts' names have colons, at which read_words() would cut. */
static void read_package_scripts(const struct lexer *lexer, const char *line)
{
	AUTO_FREE char *copy = xstrdup(line);
	bool after_manager = false;
	char *rest = copy;

	for (const char *word; (word = strsep(&rest, " \t\r\"'`;|&()"));) {
		if (after_manager && *word)
			try_package_script(lexer, word);
		after_manager |= patterns_match_word(word, ARGV("npm", "pnpm", "yarn", "bun"));
	}
}

static void read_line(struct lexer *lexer, const char *line)
{
	line += strspn(line, " \t");
	if (line[0] == '#' && line[1] != '!')
		return;
	read_words(lexer, line);
	read_quoted(lexer, line);
	if (lexer->caller->rule->follow == FOLLOW_NAMES)
		read_package_scripts(lexer, line);
	lexer->after_cd = false;
	lexer->distance_at_dollar = FAR_FROM_RUNNER;
}

void called_files_flag(struct referrers *referrers, const struct caller *caller)
{
	AUTO(strv_free) struct strv lines = { 0 };
	struct lexer lexer = {
		.referrers = referrers,
		.caller = caller,
		.distance = FAR_FROM_RUNNER,
		.distance_at_dollar = FAR_FROM_RUNNER,
	};

	referrers->bytes += caller->text.left;
	document_split(caller->text, '\n', &lines);
	for (size_t i = 0; referrers_within_limits(referrers) && i < lines.len; i++)
		read_line(&lexer, lines.items[i]);
	free(lexer.workdir);
}
