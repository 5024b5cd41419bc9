#include "images/guest/network/network.h"

#include <limits.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/pem.h"
#include "images/guest/layout.h"
#include "images/guest/mirrors/mirrors.h"
#include "images/guest/network/setting.h"

#define OWN_CA "ssl/certs/ca-certificates.crt"

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Files that each hold a field of the request. */
#define GIVEN_ENV "given-env"
#define EXTRA_CA "extra-ca.pem" /* the host's certificates that the image lacks */
#define ALL_CA "ca.pem"

/* Files that are made from the ones above. */
#define ENVIRONMENT "environment"
#define APT_CONF "apt.conf"
#define SUDOERS "sudoers"

#define RESOLV_CONF "resolv.conf"

/* Each replaces a tool's own bundle. */
static const char *const bundle_variables[] = {
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT",
};

static void load_variables(const char *dir, const char *name, struct strv *env)
{
	AUTO(buf_free) struct buf content = { 0 };

	setting_load(dir, name, &content);
	strv_split(env, buf_str(&content), content.len, '\0');
}

static int store_variables(const char *dir, const char *name, const struct strv *env,
			   struct err *err)
{
	AUTO(buf_free) struct buf content = { 0 };

	for (size_t i = 0; i < env->len; i++)
		buf_append(&content, env->items[i], strlen(env->items[i]) + 1);
	return setting_store(dir, name, &content, err);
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
		setting_load(etc_dir, OWN_CA, &own);
	pem_add_certificates(&certificates, buf_str(&own));
	own_count = certificates.len;
	pem_add_certificates(&certificates, ca);
	pem_join(&extra, &certificates, own_count);
	if (setting_store(dir, EXTRA_CA, &extra, err) < 0)
		return -1;
	if (extra.len == 0)
		return use_own_bundle(dir, etc_dir, err);
	pem_join(&all, &certificates, 0);
	return setting_store(dir, ALL_CA, &all, err);
}

static int store_fields(const char *dir, const char *etc_dir, const struct msg *request,
			struct err *err)
{
	AUTO(strv_free) struct strv bundles = { 0 };
	AUTO_FREE char *ca = NULL;
	AUTO(strv_free) struct strv env = { 0 };

	msg_get_list(request, "ca", &bundles);
	if (bundles.len > 0 || !setting_has_content(dir, ALL_CA))
		ca = strv_join(&bundles, "\n");
	msg_get_list(request, "env", &env);
	if ((env.len > 0 && store_variables(dir, GIVEN_ENV, &env, err) < 0) ||
	    (ca && store_certificates(dir, etc_dir, ca, err) < 0))
		return -1;
	return mirrors_configure(dir, etc_dir, request, err);
}

/* The variables name even empty files, so that a later change reaches running commands. */
static void list_variables(const char *dir, struct strv *env)
{
	strv_push(env, "VMRUN_REFUSALS=" REFUSALS_PATH);
	mirrors_list_variables(dir, env);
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
	return setting_store(dir, SUDOERS, &rules, err);
}

static int write_apt_conf(const char *dir, struct err *err)
{
	AUTO(buf_free) struct buf conf = { 0 };

	if (setting_has_content(dir, EXTRA_CA))
		buf_printf(&conf, "Acquire::https::CaInfo \"%s/" ALL_CA "\";\n", dir);
	return setting_store(dir, APT_CONF, &conf, err);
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
	setting_link(etc_dir, "sudoers.d/vmrun-network", dir, SUDOERS);
	setting_link(etc_dir, "apt/apt.conf.d/90vmrun-network", dir, APT_CONF);
	return 0;
}

int network_set_name_server(const char *dir, const char *etc_dir, const char *address,
			    struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" RESOLV_CONF, etc_dir);
	AUTO_FREE char *target = xasprintf("%s/" RESOLV_CONF, dir);
	AUTO(buf_free) struct buf conf = { 0 };
	char present[PATH_MAX] = "";

	buf_printf(&conf, "nameserver %s\n", address);
	if (setting_store(dir, RESOLV_CONF, &conf, err) < 0)
		return -1;
	/* An image's own is empty, or names servers that its builder could reach. */
	if (readlink(path, present, sizeof(present) - 1) < 0 || !str_eq(present, target)) {
		unlink(path);
		setting_link(etc_dir, RESOLV_CONF, dir, RESOLV_CONF);
	}
	return 0;
}

int network_refresh_bundle(const char *dir, const char *etc_dir, struct err *err)
{
	AUTO(strv_free) struct strv certificates = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(buf_free) struct buf all = { 0 };

	/* With no certificate from the host, the bundle is a link to the image's own. */
	if (!setting_has_content(dir, EXTRA_CA))
		return 0;
	setting_load(etc_dir, OWN_CA, &text);
	setting_load(dir, EXTRA_CA, &text);
	pem_add_certificates(&certificates, buf_str(&text));
	pem_join(&all, &certificates, 0);
	return setting_store(dir, ALL_CA, &all, err);
}

void network_environment(const char *dir, struct strv *env)
{
	load_variables(dir, ENVIRONMENT, env);
}
