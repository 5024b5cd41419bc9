/* @nix: the substituters in nix.conf, and the keys that their packages are signed with. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "vmrun/task/network/group.h"

#define PUBLIC_CACHE "https://cache.nixos.org/"
#define INCLUDES_MAX 32

struct nix_conf {
	struct tool_config config;
	size_t includes;
};

static int read_file(struct nix_conf *conf, const char *path, struct err *err);

static int include(struct nix_conf *conf, const char *from, const char *name, bool must_exist,
		   struct err *err)
{
	const char *slash = name[0] == '/' ? NULL : strrchr(from, '/');
	AUTO_FREE char *path = xasprintf("%.*s%s", slash ? (int)(slash + 1 - from) : 0, from, name);

	if (++conf->includes > INCLUDES_MAX)
		return err_set(err, "%s: more than %d files are included", from, INCLUDES_MAX);
	if (access(path, R_OK) < 0)
		return must_exist ? err_sys(err, "%s: cannot include %s", from, path) : 0;
	return read_file(conf, path, err);
}

/* "extra-KEY" appends to KEY. A plain KEY drops what was appended before it. */
static void assign(struct tool_config *config, const char *key, const char *value)
{
	bool appends = str_after(key, "extra-");
	AUTO_FREE char *extra = xasprintf("%s%s", appends ? "" : "extra-", key);
	AUTO_FREE char *longer = xasprintf("%s %s", tool_config_get(config, extra) ?: "", value);

	if (!appends)
		tool_config_set(config, key, value);
	tool_config_set(config, extra, appends ? longer : "");
}

static int parse(struct nix_conf *conf, const char *path, char *text, struct err *err)
{
	for (size_t number = 1; text; number++) {
		char *line = strsep(&text, "\n");
		char *value = tool_trim(strsep(&line, "#"));
		char *needed = (char *)str_after(value, "include ");
		char *included = needed ?: (char *)str_after(value, "!include ");
		char *key;

		if (included && include(conf, path, tool_trim(included), needed, err) < 0)
			return -1;
		if (included || !*value)
			continue;
		key = tool_trim(strsep(&value, "="));
		if (!value)
			return err_set(err, "%s:%zu: expected NAME = VALUE", path, number);
		assign(&conf->config, str_eq(key, "binary-caches") ? "substituters" : key,
		       tool_trim(value));
	}
	return 0;
}

static int read_file(struct nix_conf *conf, const char *path, struct err *err)
{
	AUTO(buf_wipe) struct buf text = { 0 };

	return tool_file_read(path, &text, err) < 0 ? -1 : parse(conf, path, text.data, err);
}

static int read_all(struct nix_conf *conf, const char *system_dir, struct err *err)
{
	const char *chosen = tool_variable("NIX_USER_CONF_FILES") ?: "";
	AUTO_FREE char *inline_text = xstrdup(getenv("NIX_CONFIG") ?: "");
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv named = { 0 };

	strv_push_owned(&paths, xasprintf("%s/nix.conf", system_dir));
	strv_split(&named, chosen, strlen(chosen), ':');
	for (size_t i = named.len; i > 0; i--)
		strv_push(&paths, named.items[i - 1]);
	if (named.len == 0) {
		tool_system_paths("nix/nix.conf", &paths);
		strv_push_owned(&paths, tool_path("XDG_CONFIG_HOME", ".config", "/nix/nix.conf"));
	}
	for (size_t i = 0; i < paths.len; i++)
		if (read_file(conf, paths.items[i], err) < 0)
			return -1;
	return parse(conf, "NIX_CONFIG", inline_text, err);
}

/* Often only the daemon may read the netrc. A cache that needs it then answers 401. */
static int add_cache(struct group *group, const char *url, const char *netrc, struct buf *out,
		     struct err *err)
{
	const char *priority = strstr(url, "?priority=") ?: "";
	AUTO(source_free) struct source source = { .url = url };
	AUTO_FREE char *for_guest = NULL;

	if (login_from_netrc(netrc, NETRC_HTTP_TOO, url, &source.login, err) < 0 &&
	    err->code != EACCES)
		return -1;
	for_guest = group_add_source(group, &source, err);
	if (!for_guest)
		return err_wrap(err, "substituters");
	buf_printf(out, " %s%.*s", for_guest, (int)strcspn(priority, "&"), priority);
	return 0;
}

static int add_caches(struct group *group, const struct tool_config *config, const char *netrc,
		      struct buf *out, struct err *err)
{
	AUTO(strv_free) struct strv urls = { 0 };

	tool_split(tool_config_get(config, "substituters") ?: PUBLIC_CACHE, &urls);
	tool_split(tool_config_get(config, "extra-substituters"), &urls);
	buf_puts(out, "substituters =");
	for (size_t i = 0; i < urls.len; i++)
		if (!str_after(urls.items[i], "http"))
			say("warning: @nix leaves out a substituter that is not http or https");
		else if (add_cache(group, urls.items[i], netrc, out, err) < 0)
			return -1;
	buf_puts(out, "\n");
	return 0;
}

int nix_read(struct group *group, struct err *err)
{
	const char *system_dir = tool_variable("NIX_CONF_DIR") ?: "/etc/nix";
	AUTO_FREE char *usual_netrc = xasprintf("%s/netrc", system_dir);
	AUTO(buf_free) struct buf text = { 0 };
	struct nix_conf conf = { 0 };
	int status = read_all(&conf, system_dir, err);

	if (status == 0)
		status = add_caches(group, &conf.config,
				    tool_config_get(&conf.config, "netrc-file") ?: usual_netrc,
				    &text, err);
	for (const char *const *key = ARGV("trusted-public-keys", "extra-trusted-public-keys");
	     *key; key++) {
		const char *value = tool_config_get(&conf.config, *key);

		if (value && *value)
			buf_printf(&text, "%s = %s\n", *key, value);
	}
	tool_config_free(&conf.config);
	if (str_eq(buf_str(&text), "substituters = " PUBLIC_CACHE "\n"))
		buf_truncate(&text, 0);
	group_set_file(group, "nix.conf", buf_str(&text));
	return status;
}
