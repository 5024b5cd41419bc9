#include "vmrun/settings/definition.h"

#include <ctype.h>

#include "bridge/egress/rule.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define SCHEME "https://"
#define DEFAULT_HEADER "Authorization"
#define FIELD_LEN_MAX 1024

static void secret_free(struct secret *secret)
{
	free(secret->name);
	free(secret->from_env);
	strv_free(&secret->from_command);
	free(secret->upstream);
	free(secret->header);
	free(secret->prefix);
	free(secret->key_env);
	free(secret->url_env);
	*secret = (struct secret){ 0 };
}

void secret_list_free(struct secret_list *list)
{
	for (size_t i = 0; i < list->len; i++)
		secret_free(&list->items[i]);
	free(list->items);
	*list = (struct secret_list){ 0 };
}

struct secret *secret_list_find(const struct secret_list *list, const char *name)
{
	for (size_t i = 0; i < list->len; i++)
		if (str_eq(list->items[i].name, name))
			return &list->items[i];
	return NULL;
}

static void copy(struct secret *to, const struct secret *from)
{
	secret_free(to);
	str_replace(&to->name, from->name);
	str_replace(&to->from_env, from->from_env);
	strv_extend(&to->from_command, strv_array(&from->from_command));
	str_replace(&to->upstream, from->upstream);
	str_replace(&to->header, from->header);
	str_replace(&to->prefix, from->prefix);
	str_replace(&to->key_env, from->key_env);
	str_replace(&to->url_env, from->url_env);
}

void secret_list_add(struct secret_list *list, const struct secret *secret)
{
	list->items = xreallocarray(list->items, list->len + 1, sizeof(*secret));
	list->items[list->len] = (struct secret){ 0 };
	copy(&list->items[list->len++], secret);
}

/* The text is not quoted: it may be the key itself, written in the wrong place. */
static int check_variable(const char *text, struct err *err)
{
	if (setting_check_variable(text, strlen(text), err) < 0)
		return err_set(err, "expected the name of a variable, with no '$' and no value");
	return 0;
}

static int check_prefix(const char *text, struct err *err)
{
	for (; *text; text++)
		if (!isprint((unsigned char)*text))
			return err_set(err, "expected plain ASCII text, on one line");
	return 0;
}

static int check_header(const char *text, struct err *err)
{
	const char *const *framing =
		ARGV("Host", "Connection", "Content-Length", "Transfer-Encoding", "Upgrade");
	size_t len = 0;

	while (isalnum((unsigned char)text[len]) ||
	       (text[len] && strchr("!#$%&'*+-.^_`|~", text[len])))
		len++;
	if (len == 0 || text[len]) {
		err_format(err, 0, "expected the name of a header, such as x-api-key");
		return err_hint(err, "Text to go before the key belongs in 'prefix'.");
	}
	for (; *framing; framing++)
		if (strcasecmp(text, *framing) == 0)
			return err_set(err, "HTTP itself needs %s, so it cannot carry a key", text);
	return 0;
}

char *secret_upstream_rule(const char *upstream, struct err *err)
{
	const char *rest = upstream + strlen(SCHEME);
	AUTO_FREE char *host = xstrndup(rest, strcspn(rest, "/"));

	return rule_normalise(host, err);
}

static int check_upstream(const char *text, struct err *err)
{
	const char *rest = str_after(text, SCHEME);
	AUTO_FREE char *host = rest ? xstrndup(rest, strcspn(rest, "/?#")) : NULL;
	AUTO_FREE char *rule = NULL;

	if (!host)
		return err_set(err, "expected a URL that starts with " SCHEME);
	if (strchr(host, '@'))
		return err_set(err, "the URL cannot hold a user name or a password");
	if (strpbrk(text, "?#"))
		return err_set(err, "the URL cannot have a query or a fragment");
	if (strpbrk(text, " \\") || check_prefix(text, err) < 0)
		return err_set(err, "the URL must be ASCII, with no space or backslash");
	rule = rule_normalise(host, err);
	if (!rule || strchr(rule, '*'))
		return err_set(err, "'%s' is not one host, with or without a port", host);
	return 0;
}

static int read_field(const struct node *map, const char *key,
		      int (*check)(const char *text, struct err *err), char **out, struct err *err)
{
	const struct node *node = node_get(map, key);
	const char *text = NULL;

	if (node_text(node, &text, err) < 0)
		return -1;
	if (text && strlen(text) > FIELD_LEN_MAX) {
		err_format(err, 0, "expected at most %d bytes", FIELD_LEN_MAX);
		return node_blame(node, err);
	}
	if (text && check(text, err) < 0)
		return node_blame(node, err);
	str_replace(out, text);
	return 0;
}

/* Trust covers a command's words, and not the content of a script that they name. */
static int check_outside(const char *word, const struct layer *layer, struct err *err)
{
	AUTO_FREE char *real = NULL;

	if (!layer->is_checkout || *word != '/')
		return 0;
	real = realpath(word, NULL);
	if (!path_is_within(word, layer->dir) && !(real && path_is_within(real, layer->dir)))
		return 0;
	err_format(err, 0, "%s is in the checkout, where an agent's work lands", word);
	return err_hint(err, "Keep it somewhere else.");
}

static int check_command(const struct strv *argv, const struct layer *layer, struct err *err)
{
	const char *program = argv->items[0];

	if (!*program)
		return err_set(err, "the name of the program is empty");
	if (*program != '/' && strchr(program, '/')) {
		err_format(err, 0, "'%s' is a relative path", program);
		return err_hint(err, "Name a program on your PATH, or start with / or ~/.");
	}
	for (size_t i = 0; i < argv->len; i++)
		if (check_outside(argv->items[i], layer, err) < 0)
			return -1;
	return 0;
}

static int read_command(const struct node *node, const struct layer *layer, struct strv *argv,
			struct err *err)
{
	AUTO(strv_free) struct strv words = { 0 };

	if (node_texts(node, &words, err) < 0)
		return -1;
	if (words.len == 0)
		return 0;
	if (node->kind == NODE_TEXT && strchr(node->text, ' ')) {
		err_format(err, 0, "expected a list of words, since no shell reads it");
		err_add_line(err, "Write it like this: [pass, show, model]");
		return node_blame(node, err);
	}
	for (size_t i = 0; i < words.len; i++)
		strv_push_owned(argv, setting_expand_home(words.items[i]));
	return check_command(argv, layer, err) < 0 ? node_blame(node, err) : 0;
}

static int check_whole(const struct secret *secret, struct err *err)
{
	if (setting_check_secret_name(secret->name, err) < 0)
		return -1;
	if ((secret->from_env != NULL) == (secret->from_command.len > 0))
		return err_set(err, "a secret needs exactly one of 'from-env' and 'from-command'");
	if (!secret->upstream)
		return err_set(err,
			       "a secret needs an 'upstream': the https URL that gets the key");
	if (secret->key_env && secret->url_env && str_eq(secret->key_env, secret->url_env))
		return err_set(err, "'key-env' and 'url-env' cannot be the same variable");
	return 0;
}

static int read_secret(const struct node *map, const struct layer *layer, struct secret *out,
		       struct err *err)
{
	const char *const *keys = ARGV("from-env", "from-command", "upstream", "header", "prefix",
				       "key-env", "url-env");

	out->name = xstrdup(map->key);
	if (node_check_map(map, keys, err) < 0 ||
	    read_field(map, "from-env", check_variable, &out->from_env, err) < 0 ||
	    read_command(node_get(map, "from-command"), layer, &out->from_command, err) < 0 ||
	    read_field(map, "upstream", check_upstream, &out->upstream, err) < 0 ||
	    read_field(map, "header", check_header, &out->header, err) < 0 ||
	    read_field(map, "prefix", check_prefix, &out->prefix, err) < 0 ||
	    read_field(map, "key-env", check_variable, &out->key_env, err) < 0 ||
	    read_field(map, "url-env", check_variable, &out->url_env, err) < 0)
		return -1;
	if (check_whole(out, err) < 0)
		return node_blame(map, err);
	if (!out->header)
		out->header = xstrdup(DEFAULT_HEADER);
	if (!out->prefix)
		out->prefix = xstrdup(strcasecmp(out->header, DEFAULT_HEADER) ? "" : "Bearer ");
	return 0;
}

static int define(const struct node *map, const struct layer *layer, struct secret_list *list,
		  struct err *err)
{
	AUTO(secret_free) struct secret secret = { 0 };
	struct secret *earlier = secret_list_find(list, map->key);

	if (read_secret(map, layer, &secret, err) < 0)
		return -1;
	if (earlier) {
		copy(earlier, &secret);
		return 0;
	}
	if (list->len == SECRET_DEFINITIONS_MAX) {
		err_format(err, 0, "at most %d secrets can be defined", SECRET_DEFINITIONS_MAX);
		return node_blame(map, err);
	}
	secret_list_add(list, &secret);
	return 0;
}

int secret_define_all(const struct node *map, const struct layer *layer, struct secret_list *list,
		      struct err *err)
{
	if (map->kind == NODE_NULL)
		return 0;
	if (map->kind != NODE_MAP) {
		err_format(err, 0, "expected a map from names to definitions");
		err_add_line(err, "To give tasks a secret that is defined already, use 'secret'.");
		return node_blame(map, err);
	}
	for (size_t i = 0; i < map->len; i++)
		if (define(&map->items[i], layer, list, err) < 0)
			return -1;
	return 0;
}
