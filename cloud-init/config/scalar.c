#include "cloud-init/config/scalar.h"

#include <ctype.h>
#include <float.h>
#include <regex.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/yaml/hints.h"

#define SIXTIES "(:[0-5]?[0-9])+"
#define EXPONENT "([eE][-+][0-9]+)?"
#define WHOLE(pattern) "^(" pattern ")$"

/* The implicit types of YAML 1.1, as far as PyYAML has them: to it, y, n and 1e3 are strings. */
static const struct {
	const char *pattern;
	const char *noun;
} types[] = {
	[CC_BOOL] = { WHOLE("[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF"),
		      "true or false" },
	[CC_INT] = { WHOLE("[-+]?(0[0-7_]*|0b[01_]+|0x[0-9a-fA-F_]+|[1-9][0-9_]*(" SIXTIES ")?)"),
		     "a number" },
	[CC_FLOAT] = { WHOLE("[-+]?[0-9][0-9_]*(\\.[0-9_]*" EXPONENT "|" SIXTIES "\\.[0-9_]*)|"
			     "\\.[0-9][0-9_]*" EXPONENT "|[-+]?\\.(inf|Inf|INF)|\\.(nan|NaN|NAN)"),
		       "a number" },
	[CC_DATE] = { WHOLE("[0-9]{4}-[0-9]{2}-[0-9]{2}"), "a date" },
	[CC_OTHER] = { WHOLE("=|<<|[0-9]{4}(-[0-9]{1,2}){2}([Tt]|[ \t]+)[0-9]{1,2}(:[0-9]{2}){2}"
			     "(\\.[0-9]*)?([ \t]*(Z|[-+][0-9]{1,2}(:[0-9]{2})?))?"),
		       "a special value" },
};

enum cc_type cc_plain_type(const char *text)
{
	static regex_t compiled[ARRAY_LEN(types)];
	static bool ready;

	for (enum cc_type type = CC_BOOL; !ready && type <= CC_OTHER; type++)
		if (regcomp(&compiled[type], types[type].pattern, REG_EXTENDED | REG_NOSUB) != 0)
			abort();
	ready = true;
	for (enum cc_type type = CC_BOOL; type <= CC_OTHER; type++)
		if (regexec(&compiled[type], text, 0, NULL, 0) == 0)
			return type;
	return CC_STRING;
}

bool cc_is_absent(const struct node *node)
{
	return !node || node->kind == NODE_NULL;
}

enum cc_type cc_type_of(const struct node *node)
{
	if (!node || node->kind != NODE_TEXT)
		return CC_STRING;
	if (node->cast)
		return CC_OTHER;
	return node->plain ? cc_plain_type(node->text) : CC_STRING;
}

bool cc_is_off(const struct node *node)
{
	struct err ignored;
	bool on = true;

	if (cc_is_absent(node))
		return true;
	return cc_type_of(node) != CC_STRING && cc_flag(node, &on, &ignored) == 0 && !on;
}

bool cc_is_empty(const struct node *node)
{
	return cc_is_off(node) || (node->kind == NODE_TEXT ? !*node->text : node->len == 0);
}

int cc_refuse(const struct node *node, const char *fix, struct err *err)
{
	err_add_line(err, "%s", fix);
	return node_blame(node, err);
}

static int refuse_type(const struct node *node, struct err *err)
{
	struct hint_excerpt value = hint_excerpt(node->text);

	err_format(err, 0, "cloud-init reads %s as %s, not as text", value.text,
		   types[cc_type_of(node)].noun);
	err_add_line(err, "Write it in quotes%s: \"%s\".", node->cast ? ", with no tag" : "",
		     value.text);
	return node_blame(node, err);
}

int cc_string(const struct node *node, const char **out, struct err *err)
{
	return cc_type_of(node) == CC_STRING ? node_text(node, out, err) : refuse_type(node, err);
}

/* Whether Python prints this number as it is spelled. */
static bool is_canonical(const char *number)
{
	const char *digits = number + (number[0] == '-');
	size_t whole = strspn(digits, "0123456789");
	const char *fraction;
	size_t places;

	if (whole == 0 || (whole > 1 && digits[0] == '0'))
		return false;
	if (str_eq(number, "-0") || str_eq(number, "-0.0"))
		return false;
	if (digits[whole] != '.')
		return digits[whole] == '\0';
	fraction = digits + whole + 1;
	places = strspn(fraction, "0123456789");
	if (places == 0 || fraction[places] != '\0' || whole + places > DBL_DIG)
		return false;
	/* Smaller ones are printed with an exponent. */
	return !str_after(digits, "0.0000") && (places == 1 || fraction[places - 1] != '0');
}

static bool prints_as_written(const struct node *node)
{
	switch (cc_type_of(node)) {
	case CC_BOOL:
		return str_eq(node->text, "True") || str_eq(node->text, "False");
	case CC_INT:
	case CC_FLOAT:
		return is_canonical(node->text);
	case CC_OTHER:
		return false;
	default:
		return true;
	}
}

int cc_printed(const struct node *node, const char **out, struct err *err)
{
	return prints_as_written(node) ? node_text(node, out, err) : refuse_type(node, err);
}

int cc_flag(const struct node *node, bool *out, struct err *err)
{
	if (cc_type_of(node) == CC_OTHER)
		return refuse_type(node, err);
	if (node && node->kind == NODE_TEXT &&
	    (str_eq(node->text, "0") || str_eq(node->text, "1"))) {
		*out = str_eq(node->text, "1");
		return 0;
	}
	return node_bool(node, out, err);
}

int cc_truthy(const struct node *node, bool *out, struct err *err)
{
	if (!node)
		return 0;
	*out = false;
	if (cc_flag(node, out, err) < 0)
		return -1;
	if (*out || cc_is_off(node))
		return 0;
	err_format(err, 0, "cloud-init reads the text '%s' as true here", node->text);
	return cc_refuse(node, "Write false, with no quotes.", err);
}

const struct node *cc_items(const struct node *node, size_t *count)
{
	bool list = node && node->kind == NODE_LIST;

	*count = list ? node->len : !cc_is_absent(node);
	return list ? node->items : node;
}

bool cc_is_word(const char *text, const char *marks)
{
	for (const char *c = text; *c; c++)
		if (!isalnum((unsigned char)*c) && (c == text || !strchr(marks, *c)))
			return false;
	return true;
}

bool cc_is_among(const char *key, const char *const *keys)
{
	while (*keys && !str_eq(key, *keys))
		keys++;
	return *keys;
}

char *cc_trim(const char *text)
{
	size_t len;

	while (isspace((unsigned char)*text))
		text++;
	len = strlen(text);
	while (len > 0 && isspace((unsigned char)text[len - 1]))
		len--;
	return xstrndup(text, len);
}
