#include "bridge/hide/secret_names.h"

#include <fnmatch.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

/* Each is matched against the end of a path, from the start of a component. */
static const char *const secrets[] = {
	/* Settings that hold tokens */
	".env*", ".netrc", "_netrc", ".npmrc", ".pypirc", ".git-credentials", ".pgpass", ".my.cnf",
	".htpasswd", ".vault-token", ".s3cfg", ".terraformrc", "*.tfstate", "*.tfstate.backup",
	".docker/config.json", ".cargo/credentials*", ".gem/credentials",
	/* Private keys */
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p12", "*.pfx",
	"*.ppk", "*.jks", "*.keystore", "*.kdbx",
	/* Folders of either */
	".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store", ".config/gcloud",
	".config/gh", NULL
};

/* These win over the above, but not over a secret folder that they are in. */
static const char *const harmless[] = {
	".env*.example", ".env*.sample", ".env*.template", ".env*.dist", "id_*.pub", NULL,
};

static bool matches_any(const char *const *patterns, const char *text)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, text, FNM_PATHNAME | FNM_CASEFOLD) == 0)
			return true;
	return false;
}

/* No pattern has more than two components. */
static bool is_secret(const char *name, const char *with_parent)
{
	return (matches_any(secrets, name) || matches_any(secrets, with_parent)) &&
	       !matches_any(harmless, name);
}

bool hide_is_secret_path(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	const char *parent = copy;

	for (char *name = copy;;) {
		char *end = strchrnul(name, '/');
		bool last = *end == '\0';

		*end = '\0';
		if (is_secret(name, parent))
			return true;
		if (last)
			return false;
		*end = '/';
		parent = name;
		name = end + 1;
	}
}
