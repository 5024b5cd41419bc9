#include "images/guest/network/network.h"

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/pem.h"
#include "common/text/say.h"
#include "images/guest/layout.h"

#define SETTING_BYTES_MAX (16 << 20)

#define OWN_CA "ssl/certs/ca-certificates.crt"

#define DIGITS_OF(number) #number
#define PROXY_AT(port) "http://127.0.0.1:" DIGITS_OF(port)
#define PROXY_URL PROXY_AT(GUEST_PROXY_PORT)
#define NOT_PROXIED "localhost,127.0.0.1,::1"
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Files that each hold a field of the request. */
#define GIVEN_ENV "given-env"
#define EXTRA_CA "extra-ca.pem" /* the host's certificates that the image lacks */
#define ALL_CA "ca.pem"
#define APT_SOURCES "sources.list"
#define APT_GIVEN "given-apt.conf"
#define NPMRC "npmrc"

/* Files that are made from the ones above. */
#define ENVIRONMENT "environment"
#define APT_CONF "apt.conf"
#define SUDOERS "sudoers"

static const char *const fixed_variables[] = {
	"http_proxy=" PROXY_URL, "https_proxy=" PROXY_URL,        "no_proxy=" NOT_PROXIED,
	"HTTP_PROXY=" PROXY_URL, "HTTPS_PROXY=" PROXY_URL,        "NO_PROXY=" NOT_PROXIED,
	"NODE_USE_ENV_PROXY=1",  "VMRUN_REFUSALS=" REFUSALS_PATH, NULL,
};

/* Each replaces a tool's own bundle. */
static const char *const bundle_variables[] = {
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT",
};

static bool has_content(const char *dir, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct stat st;

	return stat(path, &st) == 0 && st.st_size > 0;
}

/* A file that cannot be read counts as empty. */
static void load(const char *dir, const char *name, struct buf *content)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct err ignored;

	if (file_read(path, SETTING_BYTES_MAX, content, &ignored) < 0)
		buf_truncate(content, 0);
}

/* By rename, since commands may be running. */
static int store(const char *dir, const char *name, const struct buf *content, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	AUTO_FREE char *temporary = xasprintf("%s.new", path);

	if (file_write(temporary, buf_str(content), content->len, 0644, err) < 0)
		return -1;
	return rename(temporary, path) < 0 ? err_sys(err, "cannot replace %s", path) : 0;
}

static void load_variables(const char *dir, const char *name, struct strv *env)
{
	AUTO(buf_free) struct buf content = { 0 };

	load(dir, name, &content);
	strv_split(env, buf_str(&content), content.len, '\0');
}

static int store_variables(const char *dir, const char *name, const struct strv *env,
			   struct err *err)
{
	AUTO(buf_free) struct buf content = { 0 };

	for (size_t i = 0; i < env->len; i++)
		buf_append(&content, env->items[i], strlen(env->items[i]) + 1);
	return store(dir, name, &content, err);
}

static int use_own_bundle(const char *dir, const char *etc_dir, struct err *err)
{
	AUTO_FREE char *own = xasprintf("%s/" OWN_CA, etc_dir);
	AUTO_FREE char *path = xasprintf("%s/" ALL_CA, dir);
	AUTO_FREE char *temporary = xasprintf("%s.new", path);

	if (symlink(own, temporary) < 0 || rename(temporary, path) < 0)
		return err_sys(err, "cannot replace %s", path);
	return 0;
}

/* Repeats are left out, since a tool parses the whole bundle each time that it starts. */
static int store_certificates(const char *dir, const char *etc_dir, const char *ca, struct err *err)
{
	AUTO(strv_free) struct strv certificates = { 0 };
	AUTO(buf_free) struct buf own = { 0 };
	AUTO(buf_free) struct buf extra = { 0 };
	AUTO(buf_free) struct buf all = { 0 };
	size_t own_count;

	if (*ca)
		load(etc_dir, OWN_CA, &own);
	pem_add_certificates(&certificates, buf_str(&own));
	own_count = certificates.len;
	pem_add_certificates(&certificates, ca);
	pem_join(&extra, &certificates, own_count);
	if (store(dir, EXTRA_CA, &extra, err) < 0)
		return -1;
	if (extra.len == 0)
		return use_own_bundle(dir, etc_dir, err);
	pem_join(&all, &certificates, 0);
	return store(dir, ALL_CA, &all, err);
}

/* The value of a key in os-release, if it is one plain word. The caller frees it. */
static char *os_release(const char *etc_dir, const char *key)
{
	AUTO_FREE char *start = xasprintf("\n%s=", key);
	AUTO(buf_free) struct buf text = { 0 };
	const char *line;

	buf_puts(&text, "\n");
	load(etc_dir, "os-release", &text);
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

	load(etc_dir, "apt/sources.list", &own);
	for (size_t i = 0; i < sources->len; i++)
		differs |= !strstr(buf_str(&own), sources->items[i]);
	for (size_t i = 0; differs && i < sources->len; i++)
		buf_printf(&list, "%s\n", sources->items[i]);
	return store(dir, APT_SOURCES, &list, err);
}

static int store_text(const char *dir, const char *name, const char *before, const char *text,
		      struct err *err)
{
	AUTO(buf_free) struct buf content = { 0 };

	buf_printf(&content, "%s%s\n", before, text);
	return store(dir, name, &content, err);
}

static int store_fields(const char *dir, const char *etc_dir, const struct msg *request,
			struct err *err)
{
	const char *registry = msg_get(request, "npm_registry");
	const char *apt_conf = msg_get(request, "apt_conf");
	const char *ca = msg_get(request, "ca") ?: (has_content(dir, ALL_CA) ? NULL : "");
	AUTO(strv_free) struct strv sources = { 0 };
	AUTO(strv_free) struct strv env = { 0 };

	msg_get_list(request, "apt_source", &sources);
	use_own_release(etc_dir, &sources);
	msg_get_list(request, "env", &env);
	if ((env.len > 0 && store_variables(dir, GIVEN_ENV, &env, err) < 0) ||
	    (ca && store_certificates(dir, etc_dir, ca, err) < 0) ||
	    (sources.len > 0 && store_sources(dir, etc_dir, &sources, err) < 0) ||
	    (apt_conf && store_text(dir, APT_GIVEN, "", apt_conf, err) < 0))
		return -1;
	return registry ? store_text(dir, NPMRC, "registry=", registry, err) : 0;
}

/* The variables name even empty files, so that a later change reaches running commands. */
static void list_variables(const char *dir, struct strv *env)
{
	strv_extend(env, fixed_variables);
	strv_push_owned(env, xasprintf("npm_config_globalconfig=%s/" NPMRC, dir));
	strv_push_owned(env, xasprintf("NODE_EXTRA_CA_CERTS=%s/" EXTRA_CA, dir));
	for (size_t i = 0; i < ARRAY_LEN(bundle_variables); i++)
		strv_push_owned(env, xasprintf("%s=%s/" ALL_CA, bundle_variables[i], dir));
	load_variables(dir, GIVEN_ENV, env);
}

static int write_sudoers(const char *dir, const struct strv *env, struct err *err)
{
	AUTO(buf_free) struct buf rules = { 0 };

	for (size_t i = 0; i < env->len; i++) {
		int len = (int)strspn(env->items[i], NAME_BYTES);

		if (len > 0 && env->items[i][len] == '=')
			buf_printf(&rules, "Defaults env_keep += \"%.*s\"\n", len, env->items[i]);
	}
	return store(dir, SUDOERS, &rules, err);
}

/* For https, apt falls back on what is set for http. */
static int write_apt_conf(const char *dir, struct err *err)
{
	AUTO(buf_free) struct buf conf = { 0 };

	load(dir, APT_GIVEN, &conf);
	buf_puts(&conf, "Acquire::http::Proxy \"" PROXY_URL "\";\n");
	if (has_content(dir, EXTRA_CA))
		buf_printf(&conf, "Acquire::https::CaInfo \"%s/" ALL_CA "\";\n", dir);
	if (has_content(dir, APT_SOURCES))
		buf_printf(&conf, "Dir::Etc::SourceList \"%s/" APT_SOURCES "\";\n", dir);
	return store(dir, APT_CONF, &conf, err);
}

/* An image may lack the tool, and a damaged disk should still boot. */
static void link_from_etc(const char *etc_dir, const char *link_name, const char *dir,
			  const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", etc_dir, link_name);
	AUTO_FREE char *target = xasprintf("%s/%s", dir, name);

	if (symlink(target, path) < 0 && errno != EEXIST && errno != ENOENT)
		say("warning: cannot create %s: %m", path);
}

int network_configure(const char *dir, const char *etc_dir, const struct msg *request,
		      struct err *err)
{
	AUTO(strv_free) struct strv env = { 0 };

	if (store_fields(dir, etc_dir, request, err) < 0)
		return -1;
	list_variables(dir, &env);
	if (store_variables(dir, ENVIRONMENT, &env, err) < 0 || write_sudoers(dir, &env, err) < 0 ||
	    write_apt_conf(dir, err) < 0)
		return -1;
	link_from_etc(etc_dir, "sudoers.d/vmrun-network", dir, SUDOERS);
	link_from_etc(etc_dir, "apt/apt.conf.d/90vmrun-network", dir, APT_CONF);
	return 0;
}

int network_refresh_bundle(const char *dir, const char *etc_dir, struct err *err)
{
	AUTO(strv_free) struct strv certificates = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(buf_free) struct buf all = { 0 };

	/* With no certificate from the host, the bundle is a link to the image's own. */
	if (!has_content(dir, EXTRA_CA))
		return 0;
	load(etc_dir, OWN_CA, &text);
	load(dir, EXTRA_CA, &text);
	pem_add_certificates(&certificates, buf_str(&text));
	pem_join(&all, &certificates, 0);
	return store(dir, ALL_CA, &all, err);
}

void network_environment(const char *dir, struct strv *env)
{
	load_variables(dir, ENVIRONMENT, env);
}
