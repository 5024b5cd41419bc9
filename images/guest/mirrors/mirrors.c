#include "images/guest/mirrors/mirrors.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "images/guest/mirrors/relay.h"
#include "images/guest/mirrors/tool_files.h"
#include "images/guest/network/setting.h"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

#define APT_SOURCES "sources.list"
#define APT_GIVEN "given-apt.conf"
#define APT_CONF "apt-mirrors.conf"

/* The value of a key in os-release, if it is one plain word. The caller frees it. */
static char *os_release(const char *etc_dir, const char *key)
{
	AUTO_FREE char *start = xasprintf("\n%s=", key);
	AUTO(buf_free) struct buf text = { 0 };
	const char *line;

	buf_puts(&text, "\n");
	setting_load(etc_dir, "os-release", &text);
	line = strstr(buf_str(&text), start);
	line = line ? line + strlen(start) : "";
	return xstrndup(line, strspn(line, NAME_BYTES));
}

/* The host names the default image's release. Another Debian must not be upgraded to it. */
static void use_own_release(const char *etc_dir, struct strv *sources)
{
	AUTO_FREE char *id = os_release(etc_dir, "ID");
	AUTO_FREE char *own = os_release(etc_dir, "VERSION_CODENAME");

	for (size_t i = 0; str_eq(id, "debian") && *own && i < sources->len; i++) {
		AUTO_FREE char *line = sources->items[i];
		int start, end = 0;

		sscanf(line, "deb %*s %n%*[a-z]%n", &start, &end);
		sources->items[i] =
			end ? xasprintf("%.*s%s%s", start, line, own, line + end) : take_ptr(&line);
	}
}

/* If the image's sources.list has these sources already, apt keeps using that file. */
static int store_sources(const char *dir, const char *etc_dir, const struct strv *sources,
			 struct err *err)
{
	AUTO(buf_free) struct buf own = { 0 };
	AUTO(buf_free) struct buf list = { 0 };
	bool differs = false;

	setting_load(etc_dir, "apt/sources.list", &own);
	for (size_t i = 0; i < sources->len; i++)
		differs |= !strstr(buf_str(&own), sources->items[i]);
	for (size_t i = 0; differs && i < sources->len; i++)
		buf_printf(&list, "%s\n", sources->items[i]);
	return setting_store(dir, APT_SOURCES, &list, err);
}

static int store_text(const char *dir, const char *name, const char *text, struct err *err)
{
	AUTO(buf_free) struct buf content = { 0 };

	buf_printf(&content, "%s\n", text);
	return setting_store(dir, name, &content, err);
}

static int write_apt_conf(const char *dir, struct err *err)
{
	AUTO(buf_free) struct buf conf = { 0 };

	setting_load(dir, APT_GIVEN, &conf);
	if (setting_has_content(dir, APT_SOURCES))
		buf_printf(&conf, "Dir::Etc::SourceList \"%s/" APT_SOURCES "\";\n", dir);
	return setting_store(dir, APT_CONF, &conf, err);
}

int mirrors_configure(const char *dir, const char *etc_dir, const struct msg *request,
		      struct err *err)
{
	AUTO_FREE char *root = xasprintf("%s/..", etc_dir);
	const char *apt_conf = msg_get(request, "apt_conf");
	AUTO(strv_free) struct strv sources = { 0 };

	msg_get_list(request, "apt_source", &sources);
	use_own_release(etc_dir, &sources);
	if ((sources.len > 0 && store_sources(dir, etc_dir, &sources, err) < 0) ||
	    (apt_conf && store_text(dir, APT_GIVEN, apt_conf, err) < 0) ||
	    mirror_relay_start(dir, request, err) < 0 ||
	    tool_files_apply(dir, root, request, err) < 0 || write_apt_conf(dir, err) < 0)
		return -1;
	setting_link(etc_dir, "apt/apt.conf.d/90vmrun-mirrors", dir, APT_CONF);
	return 0;
}

void mirrors_list_variables(const char *dir, struct strv *env)
{
	tool_files_list_variables(dir, env);
}
