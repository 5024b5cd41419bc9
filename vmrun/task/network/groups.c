/*
 * Asks this machine's apt and npm which hosts @apt and @npm stand for. Trusts the machine's own
 * settings, and never a checkout's.
 */
#include <strings.h>

#include "bridge/egress/decide.h"
#include "bridge/egress/host_proxy.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/net/url.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "images/build/sources.h"
#include "images/store/base.h"
#include "vmrun/task/network/host.h"

#define ASK_TIMEOUT_MS (60 * 1000)
#define ANSWER_BYTES_MAX MIB

#define APT_CHECK "Acquire::Check-"
#define NPM_GET "config", "get", "--logs-max=0", "--no-update-notifier"

static bool parse_web_url(const char *text, struct url *out)
{
	struct err ignored;

	return url_parse(text, out, &ignored) == 0 &&
	       (out->scheme == URL_HTTP || out->scheme == URL_HTTPS);
}

static void add_member(struct members *members, const char *group, const struct url *server,
		       const char *proxy)
{
	members_add(members,
		    &(struct member){ net_group_find(group), url_endpoint(server), (char *)proxy });
}

/*
 * Runs a tool that prints KEY=VALUE lines. It starts in /, where no agent has left a file. Returns
 * its exit status, or -1; err is set unless that is 0.
 */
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
	int status;

	if (!program)
		return -1;
	strv_push(&argv, program);
	strv_extend(&argv, args);
	status = spawn_capture(&(struct spawn){ .argv = strv_array(&argv), .dir = "/" }, &answer,
			       err);
	buf_chomp(&answer.errors);
	if (status > 0)
		err_format(err, 0, "%s exited with status %d: %s", tool, status,
			   buf_str(&answer.errors));
	if (status != 0)
		return status;
	strv_split(settings, buf_str(&answer.out), answer.out.len, '\n');
	return 0;
}

/* Returns NULL if key is missing, or has one of the values by which apt and npm mean "unset". */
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

/* As in apt: a proxy for the server's name beats a general proxy, and https falls back on http. */
static const char *apt_proxy(const struct strv *settings, const struct url *server)
{
	AUTO(strv_free) struct strv keys = { 0 };

	if (server->scheme == URL_HTTPS)
		strv_push_owned(&keys, xasprintf("Acquire::https::Proxy::%s", server->at.host));
	strv_push_owned(&keys, xasprintf("Acquire::http::Proxy::%s", server->at.host));
	if (server->scheme == URL_HTTPS)
		strv_push(&keys, "Acquire::https::Proxy");
	strv_push(&keys, "Acquire::http::Proxy");
	for (size_t i = 0; i < keys.len; i++) {
		const char *proxy = setting(settings, keys.items[i]);

		if (proxy)
			return str_eq(proxy, "DIRECT") ? NULL : proxy;
	}
	return NULL;
}

/* A snapshot mirror has expired indexes, so the guest ignores dates if the host does. */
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
		settings, err) != 0 &&
	    err->code != ENOENT)
		return -1;
	return 0;
}

static int add_apt(struct members *members, struct msg *guest, struct err *err)
{
	AUTO(sources_free) struct sources sources = { 0 };
	AUTO(strv_free) struct strv settings = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	struct base_recipe recipe;

	if (base_recipe_load(&recipe, err) < 0 ||
	    sources_from_host(recipe.suite, &sources, err) < 0 || ask_apt(&settings, err) < 0)
		return -1;
	add_date_checks(guest, &settings);
	strv_split(&lines, sources.guest, strlen(sources.guest), '\n');
	for (size_t i = 0; i < lines.len; i++) {
		struct url server;

		if (!parse_web_url(sources.guest_urls.items[i], &server)) {
			err_format(err, 0, "a guest cannot reach the source '%s'", lines.items[i]);
			return err_hint(err, "Set " SOURCES_MIRROR_ENV
					     " to the http or https URL of a Debian mirror.");
		}
		add_member(members, "@apt", &server, apt_proxy(&settings, &server));
		msg_add(guest, "apt_source", lines.items[i]);
	}
	return 0;
}

static const char *npm_proxy(const struct strv *settings, const struct url *server)
{
	struct endpoint at = url_endpoint(server);

	if (host_proxy_is_bypassed(setting(settings, "noproxy") ?: "", &at))
		return NULL;
	return setting(settings, "https-proxy") ?: setting(settings, "proxy");
}

/*
 * Since version 10, npm fails rather than show a URL that has a password in it. If it fails only
 * when it is asked for its proxies, the password is in one of them.
 */
static int ask_npm(struct strv *settings, struct err *err)
{
	int status = ask("npm", "npm", ARGV(NPM_GET, "registry", "noproxy", "proxy", "https-proxy"),
			 settings, err);

	if (status <= 0)
		return status;
	if (ask("npm", "npm", ARGV(NPM_GET, "registry", "noproxy"), settings, err) != 0)
		return err_hint(err, "If the URL of npm's registry has a login, take it out.");
	say("warning: npm will not show a proxy that has a password, so @npm goes by https_proxy");
	return 0;
}

static int add_npm(struct members *members, struct msg *guest, struct err *err)
{
	AUTO(strv_free) struct strv settings = { 0 };
	AUTO_FREE char *registry = NULL;
	struct url server;

	if (ask_npm(&settings, err) < 0)
		return -1;
	registry = sources_strip_credentials(setting(&settings, "registry") ?: "");
	/* A query may hold a token. */
	registry[strcspn(registry, "?#")] = '\0';
	if (!parse_web_url(registry, &server)) {
		err_format(err, 0, "npm's registry is not an http or https URL");
		return err_hint(err, "See it with: npm config get registry");
	}
	add_member(members, "@npm", &server, npm_proxy(&settings, &server));
	msg_add(guest, "npm_registry", registry);
	return 0;
}

int host_add_group(const char *group, struct msg *policy, struct msg *guest, struct err *err)
{
	AUTO(members_free) struct members members = { 0 };

	if (!net_group_find(group))
		return err_set(err, "there is no group '%s', only @apt and @npm", group);
	if ((str_eq(group, "@apt") ? add_apt : add_npm)(&members, guest, err) < 0)
		return err_wrap(err, "cannot tell what %s stands for", group);
	members_write(&members, policy);
	return 0;
}
