#include "bridge/git/ref_names.h"

#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/text/escape.h"

#define QUOTE_MAX 60 /* bytes of a bad name that an error repeats */

enum script {
	NO_LETTER,
	LATIN,
	GREEK,
	CYRILLIC,
	EAST_ASIAN
};

static const struct {
	uint32_t first, last;
	enum script script;
} letters[] = {
	{ 'A', 'Z', LATIN },
	{ 'a', 'z', LATIN },
	{ 0x00c0, 0x00d6, LATIN },
	{ 0x00d8, 0x00f6, LATIN },
	{ 0x00f8, 0x0131, LATIN },
	{ 0x0134, 0x017e, LATIN },
	{ 0x01a0, 0x01a1, LATIN },
	{ 0x01af, 0x01b0, LATIN },
	{ 0x0218, 0x021b, LATIN },
	{ 0x1ea0, 0x1ef9, LATIN },
	{ 0x0386, 0x0386, GREEK },
	{ 0x0388, 0x03ce, GREEK },
	{ 0x0400, 0x045f, CYRILLIC },
	{ 0x0490, 0x0491, CYRILLIC },
	{ 0x3041, 0x3096, EAST_ASIAN },
	{ 0x30a1, 0x30fc, EAST_ASIAN },
	{ 0x4e00, 0x9fff, EAST_ASIAN },
	{ 0xac00, 0xd7a3, EAST_ASIAN },
};

/* Each letter of the first string, or its capital, looks like the letter below it. */
static const wchar_t lookalikes[] = L"авекмнорстухѕіјαβεζηικμνορτυχςıĸ";
static const wchar_t originals[] = L"abekmhopctyxsijabezhikmnoptyxσik";

static enum script script_of(uint32_t c)
{
	for (size_t i = 0; i < ARRAY_LEN(letters); i++)
		if (c >= letters[i].first && c <= letters[i].last)
			return letters[i].script;
	return NO_LETTER;
}

/* This and the next two return what is wrong, or NULL. */
static const char *character_problem(const char *name)
{
	enum script word = NO_LETTER;

	for (size_t left = strlen(name), n; left > 0; name += n, left -= n) {
		enum script script;
		uint32_t c = 0;

		n = utf8_decode(name, left, &c);
		if (n == 0)
			return "is not valid UTF-8";
		if (escape_is_deceptive(c))
			return "has a control or invisible character";
		script = script_of(c);
		if (script == NO_LETTER && c >= 0x80)
			return "has a character that is neither ASCII nor a letter that vmrun "
			       "takes";
		if (script == EAST_ASIAN)
			script = NO_LETTER;
		if (script != NO_LETTER && word != NO_LETTER && script != word)
			return "mixes alphabets in one word";
		word = script;
	}
	return NULL;
}

/* The rules of git-check-ref-format(1). */
static const char *syntax_problem(const char *name)
{
	AUTO_FREE char *enclosed = xasprintf("/%s/", name);
	bool valid = !strpbrk(name, " ~^:?*[\\") && !str_ends_with(name, ".") && !str_eq(name, "@");

	for (const char *const *part = ARGV("//", "/.", "..", ".lock/", "@{"); *part; part++)
		valid = valid && !strstr(enclosed, *part);
	return valid ? NULL : "is not one that git allows";
}

static const char *branch_problem(const char *name)
{
	const char *problem = character_problem(name);

	if (name[0] == '-')
		return "starts with '-'";
	return problem ? problem : syntax_problem(name);
}

int ref_name_check(const char *ref, struct err *err)
{
	const char *branch = str_after(ref, BRANCH_PREFIX);
	AUTO_FREE char *quoted = escape_quote(branch ? branch : ref, QUOTE_MAX);
	const char *problem;

	if (!branch) {
		err_set(err, "%s is not a branch, and only branches are taken", quoted);
		return err_hint(err, "Push again without tags, notes or other refs.");
	}
	if (strlen(branch) > BRANCH_NAME_MAX) {
		err_set(err, "the branch name %s is longer than %d bytes", quoted, BRANCH_NAME_MAX);
		return err_hint(err, "Choose a shorter name.");
	}
	problem = branch_problem(branch);
	if (!problem)
		return 0;
	err_set(err, "the branch name %s %s", quoted, problem);
	return err_hint(err, "Choose another name.");
}

/* Takes a character, and returns the lower-case letter that it and all its look-alikes fold to. */
static wint_t take_folded(const char **text)
{
	static locale_t unicode;
	const wchar_t *lookalike;
	uint32_t c = (unsigned char)**text;
	size_t n = utf8_decode(*text, strnlen(*text, 4), &c);

	*text += MAX(n, 1);
	if (!unicode)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	c = unicode ? towlower_l(c, unicode) : towlower(c);
	lookalike = wcschr(lookalikes, (wchar_t)c);
	return lookalike ? (wint_t)originals[lookalike - lookalikes] : c;
}

static bool ends_component(char c)
{
	return c == '\0' || c == '/';
}

static bool first_components_look_alike(const char *a, const char *b)
{
	while (!ends_component(*a) && !ends_component(*b))
		if (take_folded(&a) != take_folded(&b))
			return false;
	return ends_component(*a) && ends_component(*b);
}

int branch_check_unreserved(const char *branch, struct err *err)
{
	for (const char *const *word = ARGV("latest", "saved", "base", "HEAD"); *word; word++) {
		if (first_components_look_alike(branch, *word)) {
			err_set(err, "the branch name '%s' is reserved: vmrun uses '%s'", branch,
				*word);
			return err_hint(err, "Choose another name.");
		}
	}
	return 0;
}

int branch_check_distinct(const char *branch, const char *other, struct err *err)
{
	const char *a = branch;
	const char *b = other;

	if (str_eq(a, b))
		return 0;
	while (first_components_look_alike(a, b)) {
		size_t len = strcspn(a, "/");
		bool is_same = len == strcspn(b, "/") && memcmp(a, b, len) == 0;

		if (!is_same || !a[len] || !b[len]) {
			err_set(err,
				is_same ? "the branch '%s' cannot exist beside '%s'"
					: "the branch name '%s' could be confused with '%s'",
				branch, other);
			return err_hint(err,
					"Choose another name, or delete the other branch first.");
		}
		a += len + 1;
		b += len + 1;
	}
	return 0;
}
