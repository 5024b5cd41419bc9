/* @apt: the Debian mirrors that this machine's apt uses. apt itself reads its settings for us. */
#include <strings.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "images/build/sources.h"
#include "images/store/base.h"
#include "vmrun/task/network/group.h"

#define ASK_TIMEOUT_MS (60 * 1000)

#define APT_CHECK "Acquire::Check-"

/* Appends KEY=VALUE lines. A machine without apt has none, and names its mirror by a variable. */
static int ask_apt(struct strv *settings, struct err *err)
{
	AUTO_FREE char *program = program_find("apt-config", "apt", err);
	const struct spawn spawn = {
		.argv = ARGV(program, "dump", "--format", "%f=%v%n", "Acquire::http",
			     "Acquire::https", "Acquire::Check-Date", "Acquire::Check-Valid-Until",
			     "Dir"),
		.dir = "/",
	};
	AUTO(capture_free)
	struct capture answer = { .out_max = TOOL_FILE_BYTES_MAX, .timeout_ms = ASK_TIMEOUT_MS };

	if (program && spawn_check(&spawn, &answer, err) < 0)
		return -1;
	strv_split(settings, buf_str(&answer.out), answer.out.len, '\n');
	return 0;
}

/* Returns NULL if key is missing, or has one of the values by which apt means "unset". */
static const char *setting(const struct strv *settings, const char *key)
{
	size_t len = strlen(key);

	for (size_t i = 0; i < settings->len; i++) {
		const char *line = settings->items[i];

		if (strncasecmp(line, key, len) == 0 && line[len] == '=') {
			const char *value = line + len + 1;

			return !*value || str_eq(value, "false") ? NULL : value;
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

/* As in apt, each of Dir, Dir::Etc and key is relative to the one before it. */
static char *etc_path(const struct strv *settings, const char *key)
{
	struct buf path = { 0 };

	for (const char *const *part = ARGV("Dir", "Dir::Etc", key); *part; part++) {
		const char *name = setting(settings, *part) ?: "";

		if (name[0] == '/')
			buf_truncate(&path, 0);
		buf_printf(&path, "/%s", name);
	}
	return buf_take(&path);
}

/* Often only root may read these files, and the login in them is for another vendor's source. */
static int find_login(const struct strv *settings, struct source *source, struct err *err)
{
	AUTO_FREE char *dir = etc_path(settings, "Dir::Etc::netrcparts");
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv names = { 0 };

	if (settings->len == 0)
		return 0;
	strv_push_owned(&paths, etc_path(settings, "Dir::Etc::netrc"));
	dir_list(dir, &names, err);
	for (size_t i = 0; i < names.len; i++)
		if (str_ends_with(names.items[i], ".conf") || !strchr(names.items[i], '.'))
			strv_push_owned(&paths, xasprintf("%s/%s", dir, names.items[i]));
	for (size_t i = 0; i < paths.len && !login_is_set(&source->login); i++)
		if (login_from_netrc(paths.items[i], NETRC_HTTPS_ONLY, source->url, &source->login,
				     err) < 0 &&
		    err->code != EACCES)
			return -1;
	return 0;
}

/* line is "deb URL SUITE main", and bare is that URL without its login. */
static int add_line(struct group *group, const struct strv *settings, const char *line,
		    const char *bare, struct err *err)
{
	const char *start = str_after(line, "deb ");
	AUTO_FREE char *url = xstrndup(start, strcspn(start, " "));
	AUTO(source_free) struct source source = { .url = url };
	AUTO_FREE char *for_guest = NULL;
	AUTO_FREE char *guest_line = NULL;
	struct url server;

	if (!group_parse_url(bare, &server)) {
		err_format(err, 0, "a guest cannot reach the source '%s'", bare);
		return err_hint(err, "Set " SOURCES_MIRROR_ENV
				     " to the http or https URL of a Debian mirror.");
	}
	source.proxy = apt_proxy(settings, &server);
	if (find_login(settings, &source, err) < 0)
		return -1;
	for_guest = group_add_source(group, &source, err);
	if (!for_guest)
		return err_wrap(err, "the source on %s", server.at.host);
	guest_line = xasprintf("deb %s%s", for_guest, start + strlen(url));
	msg_add(group->guest, "apt_source", guest_line);
	return 0;
}

int apt_read(struct group *group, struct err *err)
{
	AUTO(sources_free) struct sources sources = { 0 };
	AUTO(strv_free) struct strv settings = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	struct base_recipe recipe;

	if (base_recipe_load(&recipe, err) < 0 ||
	    sources_from_host(recipe.suite, &sources, err) < 0 || ask_apt(&settings, err) < 0)
		return -1;
	add_date_checks(group->guest, &settings);
	strv_split(&lines, sources.build, strlen(sources.build), '\n');
	for (size_t i = 0; i < lines.len; i++)
		if (add_line(group, &settings, lines.items[i], sources.guest_urls.items[i], err) <
		    0)
			return -1;
	return 0;
}
