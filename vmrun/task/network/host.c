#include "vmrun/task/network/host.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/pem.h"
#include "common/text/units.h"

/* For one file, and for all that is found. Debian's bundle is a tenth of it. */
#define CERTIFICATES_BYTES_MAX (2 * MIB)

/* Takes the first of the variables that has a value. */
static void add_first(struct msg *msg, const char *key, const char *const *variables)
{
	for (; *variables; variables++) {
		const char *value = getenv(*variables);

		if (value && *value) {
			msg_add(msg, key, value);
			return;
		}
	}
}

void host_add_proxies(struct msg *msg)
{
	add_first(msg, "http_proxy", ARGV("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"));
	add_first(msg, "https_proxy", ARGV("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"));
	add_first(msg, "no_proxy", ARGV("no_proxy", "NO_PROXY"));
}

/* The first that exists is the system's: Debian's, Fedora's, openSUSE's or Alpine's. */
static const char *const system_bundles[] = {
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
};

static const char *const file_variables[] = {
	"SSL_CERT_FILE", "CURL_CA_BUNDLE",      "GIT_SSL_CAINFO",    "REQUESTS_CA_BUNDLE",
	"PIP_CERT",      "NODE_EXTRA_CA_CERTS", "npm_config_cafile", "NPM_CONFIG_CAFILE",
};

/* A file that the machine's own tools cannot read gives them nothing to trust either. */
static int add_file(struct strv *certificates, const char *path, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct stat st;

	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) || access(path, R_OK) < 0)
		return 0;
	if (file_read(path, CERTIFICATES_BYTES_MAX, &text, err) < 0)
		return -1;
	pem_add_certificates(certificates, buf_str(&text));
	return 0;
}

/* As in OpenSSL, only a file that is named for its hash counts: "5ad8a5d6.0". */
static int add_folder(struct strv *certificates, const char *dir, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	dir_list(dir, &names, &ignored);
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);

		if (fnmatch("????????.[0-9]", names.items[i], 0) == 0 &&
		    add_file(certificates, path, err) < 0)
			return -1;
	}
	return 0;
}

static const char *system_bundle(void)
{
	for (size_t i = 0; i < ARRAY_LEN(system_bundles); i++)
		if (file_exists(system_bundles[i]))
			return system_bundles[i];
	return "";
}

static int gather(struct strv *certificates, struct err *err)
{
	const char *search_path = getenv("SSL_CERT_DIR") ?: "";
	AUTO(strv_free) struct strv dirs = { 0 };

	if (add_file(certificates, system_bundle(), err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(file_variables); i++)
		if (add_file(certificates, getenv(file_variables[i]) ?: "", err) < 0)
			return err_wrap(err, "%s", file_variables[i]);
	strv_split(&dirs, search_path, strlen(search_path), ':');
	for (size_t i = 0; i < dirs.len; i++)
		if (add_folder(certificates, dirs.items[i], err) < 0)
			return err_wrap(err, "SSL_CERT_DIR");
	return 0;
}

/* Leaves out any private keys that lie beside the certificates. */
int host_add_certificates(struct msg *msg, struct err *err)
{
	AUTO(strv_free) struct strv certificates = { 0 };
	AUTO(buf_free) struct buf pem = { 0 };

	if (gather(&certificates, err) < 0)
		return err_wrap(err, "cannot read this machine's certificates");
	pem_join(&pem, &certificates, 0);
	if (pem.len > CERTIFICATES_BYTES_MAX) {
		err_format(err, 0, "this machine's certificates take more than %s",
			   units_size(CERTIFICATES_BYTES_MAX).text);
		return err_hint(err, "Name fewer in SSL_CERT_FILE, SSL_CERT_DIR and their like.");
	}
	msg_add(msg, "ca", buf_str(&pem));
	return 0;
}
