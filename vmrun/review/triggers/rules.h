/* The rules: ours, from libexec, and then the user's, which can only add to them. */
#pragma once

#include "common/base/err.h"
#include "common/base/strset.h"
#include "vmrun/review/triggers/document.h"
#include "vmrun/review/triggers/patterns.h"
#include "vmrun/state/store/places.h"

/* The checks that are written in C. A rule names one with `check:`. */
enum check {
	CHECK_NONE,

	/*
	 * These go with a rule's paths. The first two also select the schema of the shipped rule.
	 */
	CHECK_PACKAGE_JSON,
	CHECK_PYPROJECT,
	CHECK_DOWNLOAD_HOSTS,

	/* These need no paths. */
	CHECK_OVERWRITE,
	CHECK_GIT_HOOKS,
	CHECK_GIT_SETTINGS,
	CHECK_BARE_REPOSITORY,
	CHECK_SUBMODULE,
	CHECK_SYMLINK,
	CHECK_CASE,
	CHECK_CHARACTERS,
	CHECK_EXECUTABLE,
	CHECK_BINARY,
	CHECK_INCOMPLETE,
	CHECK_COUNT
};

/* Which of the files that a matching file names are flagged with it. */
enum follow {
	FOLLOW_NOTHING,
	FOLLOW_COMMANDS, /* the files that it runs */
	FOLLOW_NAMES,    /* every file that it names */
};

/* What a rule says of the inside of its files. docs/reference.md explains each field. */
struct schema {
	enum format format;

	/* Which changes count. With none of these, all do. */
	struct strv keys, dependencies, except;
	struct strv words, versions;

	/* Where other files are named: by keys or, in text, by words. */
	struct strv commands, loads, folders;
	struct strv roots;
};

struct rule {
	struct rule *next;
	size_t trigger; /* an index into the triggers */
	enum check check;
	enum follow follow;
	bool removal;                /* deleting a file counts too */
	char *reason;                /* may be NULL */
	const struct schema *schema; /* &own, or another rule's */
	struct schema own;
};

struct rules {
	struct strv triggers; /* the most automatic first */
	struct rule *all;
	const struct rule *by_check[CHECK_COUNT]; /* the first rule that names each check */
	struct patterns patterns;
	struct strset runners; /* words, folded, that run the file named after them */
	struct strv script_endings;
	struct strv module_endings;
};

/* *out needs rules_free() even after a failure. */
int rules_load(const struct places *places, struct rules *out, struct err *err);
void rules_free(struct rules *rules);

/* Whether a file that matches the rule can get other files flagged, by naming them. */
static inline bool rule_follows_references(const struct rule *rule)
{
	return rule->follow != FOLLOW_NOTHING || rule->schema->loads.len > 0 ||
	       rule->schema->folders.len > 0;
}
