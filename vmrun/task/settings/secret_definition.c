#include "vmrun/task/settings/secret_definition.h"

#include <ctype.h>

#include "bridge/http/headers.h"
#include "bridge/request_filter/json_rule.h"
#include "bridge/request_filter/route.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define ONE_SOURCE "a secret needs exactly one of 'from-env' and 'from-command'"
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
	request_filter_free(&secret->filter);
	strv_free(&secret->lifted);
	buf_wipe(&secret->key);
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

static bool has_source(const struct secret *secret)
{
	return secret->from_env || secret->from_command.len > 0;
}

static void overlay_text(char **text, const char *later, bool replaces)
{
	if (later || replaces)
		str_replace(text, later);
}

void secret_overlay(struct secret *secret, const struct secret *later)
{
	bool replaces = later->replaces;

	if (has_source(later)) {
		str_replace(&secret->from_env, later->from_env);
		strv_free(&secret->from_command);
		strv_extend(&secret->from_command, strv_array(&later->from_command));
	}
	overlay_text(&secret->upstream, later->upstream, replaces);
	overlay_text(&secret->header, later->header, replaces);
	overlay_text(&secret->prefix, later->prefix, replaces || later->header);
	overlay_text(&secret->key_env, later->key_env, replaces);
	overlay_text(&secret->url_env, later->url_env, replaces);
	request_filter_extend(&secret->filter, &later->filter);
	strv_extend(&secret->lifted, strv_array(&later->lifted));
	secret->replaces |= replaces;
}

struct secret *secret_list_add(struct secret_list *list, const struct secret *secret)
{
	struct secret *copy;

	list->items = xreallocarray(list->items, list->len + 1, sizeof(*secret));
	copy = &list->items[list->len++];
	*copy = (struct secret){ .name = xstrdup(secret->name) };
	secret_overlay(copy, secret);
	return copy;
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

	if (!headers_is_name(text, strlen(text))) {
		err_format(err, 0, "expected the name of a header, such as x-api-key");
		return err_hint(err, "Text to go before the key belongs in 'prefix'.");
	}
	for (; *framing; framing++)
		if (strcasecmp(text, *framing) == 0)
			return err_set(err, "HTTP itself needs %s, so it cannot carry a key", text);
	return 0;
}

struct url secret_upstream(const struct secret *secret)
{
	struct err ignored;
	struct url url;

	/* check_upstream() has passed it. */
	url_parse(secret->upstream, &url, &ignored);
	return url;
}

bool secret_is_on_host(const struct secret *secret, const char *text)
{
	struct url ours = secret_upstream(secret);
	struct err ignored;
	struct url theirs;

	return url_parse(text, &theirs, &ignored) == 0 && !theirs.has_credentials &&
	       theirs.scheme != URL_OTHER_SCHEME && str_eq(ours.at.host, theirs.at.host) &&
	       (ours.at.port ?: PORT_HTTPS) == (theirs.at.port ?: PORT_HTTPS);
}

/* No error quotes the URL, which may hold a password. */
static int check_upstream(const char *text, struct err *err)
{
	struct url url;

	if (!str_after(text, "https://"))
		return err_set(err, "expected a URL that starts with https://");
	if (strpbrk(text, " \\") || check_prefix(text, err) < 0)
		return err_set(err, "the URL must be ASCII, with no space or backslash");
	if (url_parse(text, &url, err) < 0)
		return err_wrap(err,
				"what follows https:// is not one host, with or without a port");
	if (url.has_credentials)
		return err_set(err, "the URL cannot hold a user name or a password");
	if (strpbrk(url.path, "?#"))
		return err_set(err, "the URL cannot have a query or a fragment");
	return 0;
}

static int check_text(const char *text, int (*check)(const char *text, struct err *err),
		      struct err *err)
{
	if (strlen(text) > FIELD_LEN_MAX)
		return err_set(err, "expected at most %d bytes", FIELD_LEN_MAX);
	return check(text, err);
}

static int read_field(const struct node *map, const char *key,
		      int (*check)(const char *text, struct err *err), char **out, struct err *err)
{
	const struct node *node = node_get(map, key);
	const char *text = NULL;

	if (node_text(node, &text, err) < 0)
		return -1;
	if (text && check_text(text, check, err) < 0)
		return node_blame(node, err);
	str_replace(out, text);
	return 0;
}

/* Trust covers a command's words, and not the content of a script that they name. */
static int check_outside(const char *word, const struct setting_source *layer, struct err *err)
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

static int check_command(const struct strv *argv, const struct setting_source *layer,
			 struct err *err)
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

static int read_command(const struct node *node, const struct setting_source *layer,
			struct strv *argv, struct err *err)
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

static int read_list(const struct node *node, int (*check)(const char *text, struct err *err),
		     struct strv *out, struct err *err)
{
	size_t first = out->len;

	if (node && node_texts(node, out, err) < 0)
		return -1;
	if (out->len > SECRET_LIST_MAX) {
		err_format(err, 0, "expected at most %d items", SECRET_LIST_MAX);
		return node_blame(node, err);
	}
	for (size_t i = first; i < out->len; i++)
		if (check_text(out->items[i], check, err) < 0)
			return node_blame(node->kind == NODE_LIST ? &node->items[i - first] : node,
					  err);
	return 0;
}

static int check_limit_name(const char *name, struct err *err)
{
	if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
		return err_set(err, "a limit's name has only lower-case letters, digits and '-'");
	return 0;
}

static int read_refusals(const struct node *map, struct request_filter *out, struct err *err)
{
	if (!map || map->kind == NODE_NULL)
		return 0;
	if (map->kind != NODE_MAP) {
		err_format(err, 0, "expected a map from names of limits to lists of rules");
		return node_blame(map, err);
	}
	for (const struct node *limit = map->items; limit < map->items + map->len; limit++) {
		if (check_text(limit->key, check_limit_name, err) < 0)
			return node_blame(limit, err);
		if (str_eq(limit->key, SECRET_LIFT_ALL)) {
			err_format(err, 0, "this name stands for every limit; choose another");
			return node_blame(limit, err);
		}
		if (read_list(limit, json_rule_check, &out->rules, err) < 0)
			return -1;
		while (out->limits.len < out->rules.len)
			strv_push(&out->limits, limit->key);
	}
	return 0;
}

static int check_consistent(const struct secret *secret, struct err *err)
{
	if (setting_check_secret_name(secret->name, err) < 0)
		return -1;
	if (secret->from_env && secret->from_command.len > 0)
		return err_set(err, ONE_SOURCE);
	if (secret->key_env && secret->url_env && str_eq(secret->key_env, secret->url_env))
		return err_set(err, "'key-env' and 'url-env' cannot be the same variable");
	return 0;
}

static int check_whole(const struct secret *secret, struct err *err)
{
	if (!has_source(secret))
		return err_set(err, ONE_SOURCE);
	if (!secret->upstream)
		return err_set(err,
			       "a secret needs an 'upstream': the https URL that gets the key");
	return check_consistent(secret, err);
}

int secret_complete(struct secret *secret, struct err *err)
{
	if (check_whole(secret, err) < 0)
		return err_wrap(err, "the definition of '%s'", secret->name);
	if (!secret->header)
		secret->header = xstrdup(SECRET_DEFAULT_HEADER);
	if (!secret->prefix)
		secret->prefix = xstrdup(secret_default_prefix(secret->header));
	return 0;
}

const char *secret_default_prefix(const char *header)
{
	return strcasecmp(header, SECRET_DEFAULT_HEADER) ? "" : "Bearer ";
}

static int read_secret(const struct node *map, const struct setting_source *layer,
		       struct secret *out, struct err *err)
{
	const char *const *keys = ARGV("from-env", "from-command", "upstream", "header", "prefix",
				       "key-env", "url-env", "requests", "refuse", "data", "lift");

	out->name = xstrdup(map->key);
	if (node_check_map(map, keys, err) < 0 ||
	    read_field(map, "from-env", check_variable, &out->from_env, err) < 0 ||
	    read_command(node_get(map, "from-command"), layer, &out->from_command, err) < 0 ||
	    read_field(map, "upstream", check_upstream, &out->upstream, err) < 0 ||
	    read_field(map, "header", check_header, &out->header, err) < 0 ||
	    read_field(map, "prefix", check_prefix, &out->prefix, err) < 0 ||
	    read_field(map, "key-env", check_variable, &out->key_env, err) < 0 ||
	    read_field(map, "url-env", check_variable, &out->url_env, err) < 0 ||
	    read_list(node_get(map, "requests"), route_check, &out->filter.routes, err) < 0 ||
	    read_refusals(node_get(map, "refuse"), &out->filter, err) < 0 ||
	    read_list(node_get(map, "data"), json_rule_check_place, &out->filter.data, err) < 0 ||
	    read_list(node_get(map, "lift"), check_limit_name, &out->lifted, err) < 0)
		return -1;
	out->replaces = has_source(out) && out->upstream;
	return check_consistent(out, err) < 0 ? node_blame(map, err) : 0;
}

static int define(const struct node *map, const struct setting_source *layer,
		  struct secret_list *list, struct err *err)
{
	AUTO(secret_free) struct secret secret = { 0 };
	struct secret *earlier = secret_list_find(list, map->key);

	if (read_secret(map, layer, &secret, err) < 0)
		return -1;
	if (earlier) {
		secret_overlay(earlier, &secret);
		return 0;
	}
	if (list->len == SECRET_DEFINITIONS_MAX) {
		err_format(err, 0, "at most %d secrets can be defined", SECRET_DEFINITIONS_MAX);
		return node_blame(map, err);
	}
	secret_list_add(list, &secret);
	return 0;
}

int secret_define_all(const struct node *map, const struct setting_source *layer,
		      struct secret_list *list, struct err *err)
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
