#include "vmrun/task/network/groups.h"

#include <strings.h>

#include "bridge/egress/host_proxy.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "images/build/sources.h"
#include "images/store/base.h"
#include "images/store/image.h"

#define ASK_TIMEOUT_MS (60 * 1000)
#define ANSWER_BYTES_MAX MIB

#define APT_CHECK "Acquire::Check-"
#define NPM_GET "config", "get", "--logs-max=0", "--no-update-notifier"

struct server {
	bool is_https;
	struct endpoint at;
};

/* url has no credentials, and ends at a space if not before. */
static bool server_parse(const char *url, struct server *out)
{
	const char *secure = str_after(url, "https://");
	const char *rest = secure ?: str_after(url, "http://");
	AUTO_FREE char *authority = rest ? xstrndup(rest, strcspn(rest, "/?# ")) : NULL;
	struct err ignored;

	if (!authority || endpoint_parse(authority, &out->at, &ignored) < 0)
		return false;
	out->is_https = secure;
	if (out->at.port == 0)
		out->at.port = secure ? PORT_HTTPS : PORT_HTTP;
	return true;
}

static void add_member(struct msg *policy, const char *group, const struct server *server,
		       const char *proxy)
{
	AUTO_FREE char *member = xasprintf("%s %s%s%s", group, endpoint_text(&server->at).text,
					   proxy ? " " : "", proxy ?: "");
	AUTO(strv_free) struct strv members = { 0 };

	msg_get_list(policy, "member", &members);
	if (!strv_contains(&members, member))
		msg_add(policy, "member", member);
}

/* Runs a tool that prints KEY=VALUE lines. It starts in /, where no agent has left a file. */
static int ask(const char *tool, const char *package, const char *const *args,
	       struct strv *settings, struct err *err)
{
	AUTO_FREE char *program = program_find(tool, package, err);
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(capture_free)
	struct capture answer = {
		.out_max = ANSWER_BYTES_MAX,
		.timeout_ms = ASK_TIMEOUT_MS,
	};

	if (!program)
		return -1;
	strv_push(&argv, program);
	strv_extend(&argv, args);
	if (spawn_check(&(struct spawn){ .argv = strv_array(&argv), .dir = "/" }, &answer, err) < 0)
		return -1;
	strv_split(settings, buf_str(&answer.out), answer.out.len, '\n');
	return 0;
}

/* NULL if it is not set, in any of the ways that the tools have of saying so. */
static const char *setting(const struct strv *settings, const char *key)
{
	size_t len = strlen(key);

	for (size_t i = 0; i < settings->len; i++) {
		const char *line = settings->items[i];

		if (strncasecmp(line, key, len) == 0 && line[len] == '=') {
			const char *value = line + len + 1;

			return !*value || str_eq(value, "null") || str_eq(value, "false") ? NULL
											  : value;
		}
	}
	return NULL;
}

/* A setting for the host beats a general one, and https falls back on http. */
static const char *apt_proxy(const struct strv *settings, const struct server *server)
{
	AUTO(strv_free) struct strv keys = { 0 };

	if (server->is_https)
		strv_push_owned(&keys, xasprintf("Acquire::https::Proxy::%s", server->at.host));
	strv_push_owned(&keys, xasprintf("Acquire::http::Proxy::%s", server->at.host));
	if (server->is_https)
		strv_push(&keys, "Acquire::https::Proxy");
	strv_push(&keys, "Acquire::http::Proxy");
	for (size_t i = 0; i < keys.len; i++) {
		const char *proxy = setting(settings, keys.items[i]);

		if (proxy)
			return str_eq(proxy, "DIRECT") ? NULL : proxy;
	}
	return NULL;
}

/* A mirror that is a snapshot works only for those who are told to ignore its dates. */
static void add_date_checks(struct msg *guest, const struct strv *settings)
{
	AUTO(buf_free) struct buf conf = { 0 };

	for (size_t i = 0; i < settings->len; i++) {
		const char *line = settings->items[i];
		int len = (int)strcspn(line, "=");

		if (strncasecmp(line, APT_CHECK, strlen(APT_CHECK)) == 0 && line[len])
			buf_printf(&conf, "%.*s \"%s\";\n", len, line, line + len + 1);
	}
	msg_add(guest, "apt_conf", buf_str(&conf));
}

/* A machine without apt has no settings for it, and names its mirror by a variable. */
static int ask_apt(struct strv *settings, struct err *err)
{
	if (ask("apt-config", "apt",
		ARGV("dump", "--format", "%f=%v%n", "Acquire::http", "Acquire::https",
		     APT_CHECK "Date", APT_CHECK "Valid-Until"),
		settings, err) < 0 &&
	    err->code != ENOENT)
		return -1;
	return 0;
}

int groups_add_apt(struct msg *policy, struct msg *guest, struct err *err)
{
	AUTO(sources_free) struct sources sources = { 0 };
	AUTO(strv_free) struct strv settings = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	struct base_recipe recipe;

	if (base_recipe_load(IMAGE_DEFAULT, &recipe, err) < 0 ||
	    sources_from_host(recipe.suite, &sources, err) < 0 || ask_apt(&settings, err) < 0)
		return -1;
	add_date_checks(guest, &settings);
	strv_split(&lines, sources.guest, strlen(sources.guest), '\n');
	for (size_t i = 0; i < lines.len; i++) {
		struct server server;

		if (!server_parse(lines.items[i] + strlen("deb "), &server)) {
			err_format(err, 0, "a guest cannot reach the source '%s'", lines.items[i]);
			return err_hint(err, "Set " SOURCES_MIRROR_ENV
					     " to the http or https URL of a Debian mirror.");
		}
		add_member(policy, "@apt", &server, apt_proxy(&settings, &server));
		msg_add(guest, "apt_source", lines.items[i]);
	}
	return 0;
}

static const char *npm_proxy(const struct strv *settings, const struct server *server)
{
	if (host_proxy_is_bypassed(setting(settings, "noproxy") ?: "", &server->at))
		return NULL;
	return setting(settings, "https-proxy") ?: setting(settings, "proxy");
}

/* Since version 10, npm refuses to show a URL that has a password in it. */
static int ask_npm(struct strv *settings, struct err *err)
{
	if (ask("npm", "npm", ARGV(NPM_GET, "registry", "noproxy", "proxy", "https-proxy"),
		settings, err) == 0)
		return 0;
	if (!strstr(err->text, "is protected"))
		return -1;
	if (ask("npm", "npm", ARGV(NPM_GET, "registry", "noproxy"), settings, err) < 0)
		return err_hint(err, "Take the login out of the URL of npm's registry.");
	say("warning: npm will not show a proxy that has a password, so @npm goes by https_proxy");
	return 0;
}

int groups_add_npm(struct msg *policy, struct msg *guest, struct err *err)
{
	AUTO(strv_free) struct strv settings = { 0 };
	AUTO_FREE char *registry = NULL;
	struct server server;

	if (ask_npm(&settings, err) < 0)
		return -1;
	registry = sources_strip_credentials(setting(&settings, "registry") ?: "");
	/* A query may hold a token. */
	registry[strcspn(registry, "?#")] = '\0';
	if (!server_parse(registry, &server)) {
		err_format(err, 0, "npm's registry is not an http or https URL");
		return err_hint(err, "See it with: npm config get registry");
	}
	add_member(policy, "@npm", &server, npm_proxy(&settings, &server));
	msg_add(guest, "npm_registry", registry);
	return 0;
}
