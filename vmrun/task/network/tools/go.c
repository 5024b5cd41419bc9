/* @go: GOPROXY and GOSUMDB, from the environment or from what `go env -w` wrote. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/task/network/group.h"

#define PUBLIC_SUMS "sum.golang.org"

/* Without the last three, the guest would name private modules to a public server. */
static const char *const copied_keys[] = { "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB" };

static const char *setting(const struct tool_config *config, const char *key)
{
	const char *value = tool_variable(key) ?: tool_config_get(config, key);

	return value && *value ? value : NULL;
}

static int add_proxy(struct group *group, const char *entry, struct buf *out, struct err *err)
{
	AUTO_FREE char *url = xasprintf("%s%s", strstr(entry, ":/") ? "" : "https://", entry);
	AUTO(source_free) struct source source = { .url = url };
	AUTO_FREE char *for_guest = NULL;

	/* The guest lacks such a folder, so Go goes on to the next entry. */
	if (!*entry || str_eq(entry, "direct") || str_eq(entry, "off") ||
	    str_after(entry, "file:")) {
		buf_puts(out, entry);
		return 0;
	}
	if (login_from_users_netrc(NETRC_HTTPS_ONLY, url, &source.login, err) < 0)
		return -1;
	for_guest = group_add_source(group, &source, err);
	if (!for_guest)
		return err_wrap(err, "GOPROXY");
	buf_puts(out, for_guest);
	return 0;
}

/* A comma and a bar differ in which errors lead on to the next proxy, so each is kept. */
static int add_proxies(struct group *group, const char *list, struct buf *out, struct err *err)
{
	buf_puts(out, "GOPROXY=");
	while (*list) {
		size_t len = strcspn(list, ",|");
		AUTO_FREE char *entry = xstrndup(list, len);

		if (add_proxy(group, tool_trim(entry), out, err) < 0)
			return -1;
		list += len;
		if (*list)
			buf_append(out, list++, 1);
	}
	buf_puts(out, "\n");
	return 0;
}

/* "NAME[+KEY] [URL]". Go goes there unless its proxy offers to. */
static int add_sums(struct group *group, const char *database, struct err *err)
{
	const char *space = strrchr(database, ' ');
	AUTO_FREE char *url =
		space ? xstrdup(space + 1)
		      : xasprintf("https://%.*s", (int)strcspn(database, "+"), database);
	struct endpoint at;
	struct url server;

	if (str_eq(database, "off"))
		return 0;
	if (!group_parse_url(url, &server) || server.has_credentials)
		return err_set(err, "GOSUMDB must name an http or https server, with no login");
	at = url_endpoint(&server);
	if (!group_is_loopback(&server))
		group_add_host(group, &at, NULL);
	return 0;
}

int go_read(struct group *group, struct err *err)
{
	AUTO_FREE char *usual = tool_path("XDG_CONFIG_HOME", ".config", "/go/env");
	const char *path = tool_variable("GOENV") ?: usual;
	AUTO(tool_config_free) struct tool_config config = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	const char *proxies;

	if (!str_eq(path, "off") && tool_config_read(&config, path, err) < 0)
		return -1;
	proxies = setting(&config, "GOPROXY");
	if (!proxies)
		group_add_public(group, NULL);
	if ((proxies && add_proxies(group, proxies, &text, err) < 0) ||
	    add_sums(group, setting(&config, "GOSUMDB") ?: PUBLIC_SUMS, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(copied_keys); i++) {
		const char *value = setting(&config, copied_keys[i]);

		if (value)
			buf_printf(&text, "%s=%.*s\n", copied_keys[i], (int)strcspn(value, "\n"),
				   value);
	}
	group_set_file(group, "go.env", buf_str(&text));
	return 0;
}
