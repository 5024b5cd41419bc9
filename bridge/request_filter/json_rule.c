#include "bridge/request_filter/json_rule.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/str.h"

struct rule {
	struct strv names; /* from the outside in; each is "NAME|NAME..." */
	struct strv globs; /* empty if any value matches */
	bool is_negated;
};

struct rules {
	struct rule *items;
	size_t len;
};

/* A member of an object, linked to the members that it lies within. */
struct place {
	const char *name;
	const struct place *outer;
};

/* Returns what follows a run of words that single separators join, or NULL if a word is empty. */
static const char *skip_words(const char *at, const char *separators, const char *ends)
{
	for (;; at++) {
		const char *word = at;

		while (isgraph((unsigned char)*at) && !strchr(separators, *at) &&
		       !strchr(ends, *at))
			at++;
		if (at == word)
			return NULL;
		if (!*at || !strchr(separators, *at))
			return at;
	}
}

static const char *skip_names(const char *rule)
{
	return skip_words(rule, ".|", "!=*[]");
}

int json_rule_check_place(const char *place, struct err *err)
{
	const char *rest = skip_names(place);

	if (!rest || *rest)
		return err_set(err, "expected the names of fields, such as 'tools.parameters'");
	return 0;
}

int json_rule_check(const char *rule, struct err *err)
{
	const char *rest = skip_names(rule);
	const char *globs = rest ? str_after(rest, "=") ?: str_after(rest, "!=") : NULL;

	if (globs)
		rest = skip_words(globs, "|", "");
	if (!rest || *rest)
		return err_set(err, "expected a rule such as 'url', 'tools.type=web_*' or "
				    "'tools.type!=function|custom'");
	return 0;
}

static struct rules rules_parse(const struct strv *texts)
{
	struct rules rules = { xcalloc(texts->len + 1, sizeof(*rules.items)), texts->len };

	for (size_t i = 0; i < texts->len; i++) {
		const char *text = texts->items[i];
		const char *rest = skip_names(text);
		const char *globs = rest + strcspn(rest, "=") + (*rest != '\0');

		strv_split(&rules.items[i].names, text, rest - text, '.');
		strv_split(&rules.items[i].globs, globs, strlen(globs), '|');
		rules.items[i].is_negated = *rest == '!';
	}
	return rules;
}

static void rules_free(struct rules *rules)
{
	for (size_t i = 0; i < rules->len; i++) {
		strv_free(&rules->items[i].names);
		strv_free(&rules->items[i].globs);
	}
	free(rules->items);
}

/* Takes the next character in lower case, skipping '_' and '-'. */
static int take_folded(const char **at)
{
	/* Ignoring case, Go or Java reads these as ASCII: long s, kelvin, Turkish i's. */
	static const char *const twins[] = { "s\u017f", "k\u212a", "i\u0130", "i\u0131" };

	while (**at == '_' || **at == '-')
		++*at;
	for (size_t i = 0; (**at & 0x80) && i < ARRAY_LEN(twins); i++) {
		const char *rest = str_after(*at, twins[i] + 1);

		if (rest) {
			*at = rest;
			return twins[i][0];
		}
	}
	return tolower((unsigned char)*(*at)++);
}

static int take_exact(const char **at)
{
	return *(*at)++;
}

/* choices is "NAME|NAME...", and take() says how characters compare. */
static bool is_among(const char *name, const char *choices, int (*take)(const char **at))
{
	const char *bar = strchr(choices, '|');
	const char *at = name;
	int wanted, got;

	do {
		wanted = take(&choices);
		wanted = wanted == '|' ? '\0' : wanted;
		got = take(&at);
	} while (got == wanted && got);
	return got == wanted || (bar && is_among(name, bar + 1, take));
}

static bool is_at(const struct rule *rule, const struct place *place, int (*take)(const char **at))
{
	for (size_t i = rule->names.len; i-- > 0; place = place->outer)
		if (!place || !is_among(place->name, rule->names.items[i], take))
			return false;
	return true;
}

static bool finds_word(const struct rule *rule, const char *word)
{
	for (size_t i = 0; i < rule->globs.len; i++)
		if (fnmatch(rule->globs.items[i], word, rule->is_negated ? 0 : FNM_CASEFOLD) == 0)
			return !rule->is_negated;
	return rule->is_negated;
}

static bool finds_value(const struct rule *rule, json_t *value)
{
	char number[32];
	const char *name;
	json_t *item;
	size_t i;

	json_array_foreach(value, i, item)
		if (finds_value(rule, item))
			return true;
	if (json_is_array(value) || json_is_null(value))
		return false;
	if (rule->globs.len == 0)
		return true;
	json_object_foreach(value, name, item)
		if (!json_is_null(item) && finds_word(rule, name))
			return true;
	if (json_is_object(value))
		return false;
	if (json_is_boolean(value))
		return finds_word(rule, json_is_true(value) ? "true" : "false");
	if (json_is_number(value)) {
		snprintf(number, sizeof(number), "%.15g", json_number_value(value));
		return finds_word(rule, number);
	}
	/* A glob would see it only as far as its first NUL. */
	return strlen(json_string_value(value)) != json_string_length(value) ||
	       finds_word(rule, json_string_value(value));
}

struct search {
	struct rules rules;
	struct rules data;
};

static int search_value(const struct search *search, json_t *value, const struct place *place);

static int search_member(const struct search *search, json_t *value, const struct place *place)
{
	for (size_t i = 0; i < search->rules.len; i++) {
		const struct rule *rule = &search->rules.items[i];

		if (is_at(rule, place, take_folded) && finds_value(rule, value))
			return (int)i;
	}
	for (size_t i = 0; i < search->data.len; i++)
		if (is_at(&search->data.items[i], place, take_exact))
			return -1;
	return search_value(search, value, place);
}

static int search_value(const struct search *search, json_t *value, const struct place *place)
{
	const char *name;
	json_t *item;
	size_t i;
	int found;

	json_array_foreach(value, i, item)
		if ((found = search_value(search, item, place)) >= 0)
			return found;
	json_object_foreach(value, name, item)
		if ((found = search_member(search, item, &(struct place){ name, place })) >= 0)
			return found;
	return -1;
}

int json_rule_find(json_t *root, const struct strv *rules, const struct strv *data)
{
	struct search search = { rules_parse(rules), rules_parse(data) };
	int found = search_value(&search, root, NULL);

	rules_free(&search.rules);
	rules_free(&search.data);
	return found;
}
