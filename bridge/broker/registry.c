#include "bridge/broker/registry.h"

#include <ctype.h>
#include <jansson.h>

#include "bridge/broker/target.h"
#include "bridge/http/headers.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/url.h"

/* With no ':', ',' or space, a name cannot widen the scope that it is put into. */
#define REPOSITORY_BYTES "abcdefghijklmnopqrstuvwxyz0123456789._-/"

char *registry_repository(const char *below)
{
	AUTO_FREE char *path = xstrndup(below, strcspn(below, "?"));
	char *reference = strrchr(path, '/');
	char *kind;

	if (!*path)
		return take_ptr(&path);
	if (!reference)
		return NULL;
	*reference++ = '\0';
	kind = strrchr(path, '/');
	if (!kind)
		return NULL;
	*kind++ = '\0';
	if (!*path || path[strspn(path, REPOSITORY_BYTES)] || !*reference ||
	    strpbrk(reference, ";\\") || strcasestr(reference, "%2f"))
		return NULL;
	if (str_eq(kind, "manifests") || str_eq(kind, "blobs") || str_eq(kind, "referrers") ||
	    (str_eq(kind, "tags") && str_eq(reference, "list")))
		return take_ptr(&path);
	return NULL;
}

char *registry_challenge_value(const char *challenge, const char *name)
{
	const char *at = challenge + strcspn(challenge, " ");

	while (*(at += strspn(at, ", \t"))) {
		size_t name_len = strcspn(at, "=, \t");
		bool is_wanted = name_len == strlen(name) && strncasecmp(at, name, name_len) == 0;
		bool is_quoted;
		size_t len;

		at += name_len;
		if (*at != '=')
			continue;
		is_quoted = *++at == '"';
		at += is_quoted;
		len = strcspn(at, is_quoted ? "\"" : ", \t");
		if (is_wanted)
			return xstrndup(at, len);
		at += len + (at[len] == '"');
	}
	return NULL;
}

static void add_parameter(struct buf *form, const char *name, const char *value)
{
	buf_printf(form, "&%s=", name);
	for (; *value; value++)
		if (isalnum((unsigned char)*value) || strchr("-._~", *value))
			buf_append(form, value, 1);
		else
			buf_printf(form, "%%%02X", (unsigned char)*value);
}

static void write_form(struct buf *form, const char *challenge, const char *repository)
{
	AUTO_FREE char *service = registry_challenge_value(challenge, "service");
	AUTO_FREE char *scope = xasprintf("repository:%s:pull", repository);

	buf_puts(form, "client_id=vmrun");
	if (service)
		add_parameter(form, "service", service);
	if (*repository)
		add_parameter(form, "scope", scope);
}

int registry_ask_for_token(const char *origin, const char *challenge, const char *repository,
			   const char *refresh_token, struct token_request *out, struct err *err)
{
	AUTO_FREE char *realm = registry_challenge_value(challenge, "realm");
	AUTO(buf_free) struct buf form = { 0 };
	const char *path;
	struct url url;

	if (!realm || url_parse(realm, &url, err) < 0 ||
	    (url.scheme != URL_HTTPS && (url.scheme != URL_HTTP || !str_after(origin, "http:"))))
		return err_set(err, "it names no https token server");
	path = *url.path ? url.path : "/";
	if (target_check(path, err) < 0 || strstr(path, "scope="))
		return err_set(err, "its token server's URL is malformed");
	out->origin = url_origin(&url);
	write_form(&form, challenge, repository);
	if (!*refresh_token) {
		buf_printf(&out->text, "GET %s%c%s HTTP/1.1\r\n\r\n", path,
			   strchr(path, '?') ? '&' : '?', form.data);
		return 0;
	}
	add_parameter(&form, "grant_type", "refresh_token");
	add_parameter(&form, "refresh_token", refresh_token);
	buf_printf(&out->text,
		   "POST %s HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n"
		   "Content-Length: %zu\r\n\r\n%s",
		   path, form.len, form.data);
	return 0;
}

void token_request_free(struct token_request *request)
{
	free(request->origin);
	buf_wipe(&request->text);
}

char *registry_read_token(const struct buf *answer, struct err *err)
{
	json_auto_t *root = json_loadb(buf_str(answer), answer->len, 0, NULL);

	for (const char *const *key = ARGV("token", "access_token"); *key; key++) {
		const char *token = json_string_value(json_object_get(root, *key));

		if (token && *token && headers_is_value(token, strlen(token)))
			return xasprintf("Bearer %s", token);
	}
	err_format(err, 0, "its token server sent no token");
	return NULL;
}

/* REGISTRY_TOKENS_MAX if there is none. */
static size_t index_of(const struct registry_tokens *tokens, const char *repository)
{
	size_t i = 0;

	while (i < REGISTRY_TOKENS_MAX &&
	       !(tokens->items[i].repository && str_eq(tokens->items[i].repository, repository)))
		i++;
	return i;
}

const char *registry_tokens_get(const struct registry_tokens *tokens, const char *repository)
{
	size_t i = index_of(tokens, repository);

	return i < REGISTRY_TOKENS_MAX ? tokens->items[i].authorization : "";
}

void registry_tokens_set(struct registry_tokens *tokens, const char *repository,
			 const char *authorization)
{
	size_t i = index_of(tokens, repository);

	if (i == REGISTRY_TOKENS_MAX)
		i = tokens->next++ % REGISTRY_TOKENS_MAX;
	str_replace(&tokens->items[i].repository, repository);
	str_replace(&tokens->items[i].authorization, authorization);
}

void registry_tokens_free(struct registry_tokens *tokens)
{
	for (size_t i = 0; i < REGISTRY_TOKENS_MAX; i++) {
		free(tokens->items[i].repository);
		free(tokens->items[i].authorization);
	}
}
