#include "images/recipe/arguments.h"

#include <regex.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/yaml/hints.h"

#define NPM_NAME "[A-Za-z0-9][A-Za-z0-9._-]*"
#define ACCOUNT "[A-Za-z0-9_][A-Za-z0-9._-]*"

static bool matches(const char *text, const char *pattern)
{
	regex_t regex;
	bool found;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
		abort();
	found = regexec(&regex, text, 0, NULL, 0) == 0;
	regfree(&regex);
	return found;
}

static int check(const char *text, const char *pattern, const char *what, const char *fix,
		 struct err *err)
{
	if (strlen(text) <= ARGUMENT_LEN_MAX && matches(text, pattern))
		return 0;
	err_set(err, "'%s' is not %s", hint_excerpt(text).text, what);
	return err_hint(err, "%s", fix);
}

/* To apt, a '-' at the end means "remove". */
int argument_check_package(const char *text, struct err *err)
{
	return check(text,
		     "^[a-z0-9][a-z0-9+.-]*[a-z0-9+](:[a-z0-9]+)?"
		     "([=/][A-Za-z0-9+.:~*-]*[A-Za-z0-9+~*])?$",
		     "a Debian package's name", "Write NAME or NAME=VERSION, in lower case.", err);
}

int argument_check_npm(const char *text, struct err *err)
{
	return check(
		text, "^(@" NPM_NAME "/)?" NPM_NAME "(@[A-Za-z0-9^~<>=*][A-Za-z0-9^~<>=*|+. -]*)?$",
		"a package in npm's registry",
		"Write NAME or NAME@VERSION, one to an item. Install anything else under 'run'.",
		err);
}

int argument_check_owner(const char *text, struct err *err)
{
	return check(text, "^" ACCOUNT "(:" ACCOUNT ")?$", "an owner", "Write USER or USER:GROUP.",
		     err);
}

int argument_check_service(const char *text, struct err *err)
{
	return check(text, "^[a-z0-9][a-z0-9._-]{0,63}$", "a service's name",
		     "Use up to 64 of a-z, 0-9, '.', '_' and '-', with a letter or digit first.",
		     err);
}

int argument_check_variable(const char *text, struct err *err)
{
	AUTO_FREE char *name = xstrndup(text, strcspn(text, "="));
	AUTO_FREE char *expansion = NULL;

	if (check(name, "^[A-Za-z_][A-Za-z0-9_]*$", "a variable's name",
		  "Use letters, digits and '_'.", err) < 0)
		return -1;
	if (str_eq(name, text)) {
		err_set(err, "%s has no value, and an image takes none of yours", name);
		return err_hint(err, "Give it one, or \"\" for an empty one.");
	}
	/* Any other '$' may well be meant, as in a prompt or a linker's $ORIGIN. */
	expansion = xasprintf("\\$\\{?(%s|HOME|PATH)([^A-Za-z0-9_]|$)", name);
	if (matches(text, expansion)) {
		err_set(err, "the value of %s names a variable, which would not be expanded", name);
		return err_hint(err, "Write the value out in full.");
	}
	return 0;
}
