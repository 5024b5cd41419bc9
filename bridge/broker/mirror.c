#include "bridge/broker/mirror.h"

#include <fnmatch.h>
#include <jansson.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/url.h"

/* Below a mirror's path, a GET of these shows the account, or trades its login for a key. */
static const char *const account_paths[] = {
	"*/-/user",            /* npm; "/-/user-event-1.0.0.tgz" is a package */
	"*/-/user/*",          /* npm */
	"*/-/npm/v1/user*",    /* npm */
	"*/-/npm/v1/tokens*",  /* npm */
	"/auth/[!-]*",         /* Artifactory, for npm; "/auth/-/" holds a package */
	"*/api/v1/api_key*",   /* RubyGems */
	"*/api/v1/me/tokens*", /* Cargo */
};

static void mirror_free(struct mirror *mirror)
{
	free(mirror->origin);
	free(mirror->path);
	free(mirror->local);
	free(mirror->header);
	free(mirror->login);
	free(mirror->refresh_token);
	strv_free(&mirror->secrets);
	free(mirror->proxy);
	free(mirror->crate_path);
	registry_tokens_free(&mirror->tokens);
	free(mirror);
}

DEFINE_AUTO(struct mirror, mirror_free)

static int read_addresses(const struct msg *msg, size_t index, struct mirror *mirror,
			  struct err *err)
{
	AUTO_FREE char *text = msg_dup_nth(msg, "url", index);
	struct url local;
	struct url url;

	mirror->local = msg_dup_nth(msg, "local", index);
	if (url_parse(text, &url, err) < 0 || url_parse(mirror->local, &local, err) < 0)
		return -1;
	if (!str_ends_with(url.path, "/"))
		return err_set(err, "a mirror's path must end with a slash");
	mirror->origin = url_origin(&url);
	mirror->at = url_endpoint(&url);
	mirror->path = xstrdup(url.path);
	mirror->local_at = url_endpoint(&local);
	return 0;
}

static int read_login(const struct msg *msg, size_t index, struct mirror *mirror, struct err *err)
{
	AUTO_FREE char *secrets = msg_dup_nth(msg, "secrets", index);

	mirror->header = msg_dup_nth(msg, "header", index);
	mirror->login = msg_dup_nth(msg, "login", index);
	mirror->refresh_token = msg_dup_nth(msg, "refresh_token", index);
	strv_split(&mirror->secrets, secrets, strlen(secrets), '\n');
	if (!headers_is_name(mirror->header, strlen(mirror->header)) ||
	    !headers_is_value(mirror->login, strlen(mirror->login)))
		return err_set(err, "the login for %s has a control character", mirror->origin);
	return 0;
}

/* One server's mirrors share a port, and so may several names of the host's loopback. */
static int check_distinct(const struct mirrors *mirrors, const struct mirror *mirror,
			  struct err *err)
{
	for (size_t i = 0; i < mirrors->len; i++) {
		const struct mirror *other = mirrors->items[i];

		if (str_eq(other->local, mirror->local) && str_eq(other->path, mirror->path) &&
		    !str_eq(other->origin, mirror->origin) &&
		    mirror->local_at.port != mirror->at.port)
			return err_set(err, "the mirrors %s and %s both need the guest's port %u",
				       other->origin, mirror->origin, mirror->local_at.port);
	}
	return 0;
}

int mirrors_read(struct mirrors *mirrors, const struct msg *msg, struct err *err)
{
	AUTO(strv_free) struct strv groups = { 0 };

	msg_get_list(msg, "group", &groups);
	for (size_t i = 0; i < groups.len; i++) {
		AUTO(mirror_free_ptr) struct mirror *mirror = xcalloc(1, sizeof(*mirror));
		AUTO_FREE char *kind = msg_dup_nth(msg, "kind", i);

		mirror->group = net_group_find(groups.items[i]);
		mirror->kind = strtoul(kind, NULL, 10);
		mirror->proxy = msg_dup_nth(msg, "proxy", i);
		if (!mirror->group)
			return err_set(err, "there is no group %s", groups.items[i]);
		if (read_addresses(msg, i, mirror, err) < 0 ||
		    read_login(msg, i, mirror, err) < 0 || check_distinct(mirrors, mirror, err) < 0)
			return -1;
		mirrors->items = xreallocarray(mirrors->items, mirrors->len + 1, sizeof(void *));
		mirrors->items[mirrors->len++] = take_ptr(&mirror);
	}
	return 0;
}

void mirrors_forget(struct mirrors *mirrors, const char *group)
{
	size_t kept = 0;

	for (size_t i = 0; i < mirrors->len; i++)
		if (mirrors->items[i]->group == group)
			mirror_free(mirrors->items[i]);
		else
			mirrors->items[kept++] = mirrors->items[i];
	mirrors->len = kept;
}

void mirrors_free(struct mirrors *mirrors)
{
	for (size_t i = 0; i < mirrors->len; i++)
		mirror_free(mirrors->items[i]);
	free(mirrors->items);
	net_rules_free(&mirrors->rules);
	*mirrors = (struct mirrors){ 0 };
}

bool mirrors_allow(const struct mirrors *mirrors, const struct mirror *mirror)
{
	bool is_lent = false;
	bool is_allowed = false;

	for (size_t i = 0; i < mirrors->rules.len; i++) {
		const struct net_rule *rule = &mirrors->rules.items[i];

		if (rule->group == mirror->group)
			is_lent = is_allowed = rule->allows;
		else if (net_rule_matches(rule, &mirror->at))
			is_allowed = rule->allows;
	}
	/* A rule that names only the host opens the way to it, and lends no login. */
	return is_lent && is_allowed;
}

/* The length of the mirror's path that target is below, or 0. */
static size_t covered_len(const struct mirror *mirror, const char *target)
{
	if (str_after(target, mirror->path))
		return strlen(mirror->path);
	if (mirror->crate_path && str_after(target, mirror->crate_path))
		return strlen(mirror->crate_path);
	return 0;
}

/* Reads path as the most lenient server would: decoded, in any case, with one slash for many. */
static bool is_account_path(const char *path)
{
	AUTO_FREE char *decoded = xstrndup(path, strcspn(path, "?"));
	AUTO(buf_free) struct buf plain = { 0 };

	for (size_t len = 0; len != strlen(decoded); url_decode(decoded))
		len = strlen(decoded);
	for (char *rest = decoded; rest;) {
		const char *segment = strsep(&rest, "/\\");
		int len = (int)strcspn(segment, ";");

		if (len > 0)
			buf_printf(&plain, "/%.*s", len, segment);
	}
	for (size_t i = 0; i < ARRAY_LEN(account_paths); i++)
		if (fnmatch(account_paths[i], buf_str(&plain), FNM_CASEFOLD) == 0)
			return true;
	return false;
}

static int check_download(const struct mirror *mirror, const struct http_message *request,
			  struct err *err)
{
	const char *target = buf_str(&request->target);
	const char *below = target + covered_len(mirror, target);
	AUTO_FREE char *repository = NULL;

	if ((!str_eq(request->method, "GET") && !str_eq(request->method, "HEAD")) ||
	    !request->is_complete || request->length > 0 || request->framing == HTTP_BODY_CHUNKED)
		return err_set(err, "%s is lent only for downloads: GET and HEAD, with no body",
			       mirror->origin);
	if (mirror->kind == MIRROR_REGISTRY)
		repository = registry_repository(below);
	if (mirror->kind == MIRROR_REGISTRY ? !repository : is_account_path(below))
		return err_set(err, "%s is lent only for downloads, and that path is none",
			       mirror->origin);
	return 0;
}

static bool is_loopback_name(const char *host)
{
	return str_eq(host, "127.0.0.1") || str_eq(host, "localhost");
}

/* named is from a Host header, which leaves the scheme's own port out. */
static bool is_named(const struct endpoint *local, const struct endpoint *named)
{
	return (named->port ? named->port == local->port : endpoint_is_web(local)) &&
	       (str_eq(named->host, local->host) ||
		(is_loopback_name(named->host) && is_loopback_name(local->host)));
}

/* The longest path wins. Of two as long, one that is allowed, and then one with a login. */
static struct mirror *find(const struct mirrors *mirrors, const struct endpoint *named,
			   const char *target)
{
	struct mirror *best = NULL;
	size_t best_score = 0;

	for (size_t i = 0; i < mirrors->len; i++) {
		struct mirror *mirror = mirrors->items[i];
		size_t len = is_named(&mirror->local_at, named) ? covered_len(mirror, target) : 0;
		size_t score = 4 * len + (mirrors_allow(mirrors, mirror) ? 2 : 0) +
			       (mirror->secrets.len > 0);

		if (len > 0 && score > best_score) {
			best = mirror;
			best_score = score;
		}
	}
	return best;
}

struct mirror *mirrors_choose(const struct mirrors *mirrors, const struct http_message *request,
			      struct err *err)
{
	struct mirror *mirror = NULL;
	struct endpoint named;

	if (endpoint_parse(headers_get(&request->headers, "host") ?: "", &named, err) == 0)
		mirror = find(mirrors, &named, buf_str(&request->target));
	if (!mirror)
		err_format(err, 0, "that path is below no mirror that this task was lent");
	else if (!mirrors_allow(mirrors, mirror))
		err_format(err, 0, "%s is not allowed; its group is %s", mirror->origin,
			   mirror->group);
	else if (check_download(mirror, request, err) == 0)
		return mirror;
	return NULL;
}

void mirror_learn_crate_path(struct mirror *mirror, const struct buf *config)
{
	json_auto_t *root = json_loadb(buf_str(config), config->len, 0, NULL);
	const char *template = json_string_value(json_object_get(root, "dl")) ?: "";
	/* With no marker such as {crate}, Cargo appends "/{crate}/{version}/download". */
	bool adds_slash = !strchr(template, '{') && !str_ends_with(template, "/");
	AUTO_FREE char *start =
		xasprintf("%.*s%s", (int)strcspn(template, "{?"), template, adds_slash ? "/" : "");
	AUTO_FREE char *origin = NULL;
	struct err ignored;
	struct url url;

	if (url_parse(start, &url, &ignored) < 0 || url.path[0] != '/')
		return;
	origin = url_origin(&url);
	if (str_eq(origin, mirror->origin) || str_eq(origin, mirror->local))
		str_replace(&mirror->crate_path, url.path);
}
