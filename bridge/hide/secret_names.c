#include "bridge/hide/secret_names.h"

#include <string.h>

#include "bridge/hide/wild.h"
#include "common/base/alloc.h"

static const char *const secrets[] = {
	/* Settings that hold tokens */
	".env*", "#.env*#", ".netrc", "_netrc", ".npmrc", ".pypirc", ".git-credentials",
	".gitcookies", ".pgpass", ".my.cnf", ".htpasswd", ".vault-token", ".s3cfg", ".terraformrc",
	"*.tfstate", "*.tfstate.backup", ".claude.json", ".bash_history", ".zsh_history",
	/* Private keys */
	"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p12", "*.pfx",
	"*.ppk", "*.jks", "*.keystore", "*.kdbx",
	/* Folders of either */
	".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store", NULL
};

/* Names that tell only in a certain folder. */
static const struct {
	const char *parent;
	const char *name;
	const char *both;
} placed_secrets[] = {
#define IN(parent, name)                                                                           \
	{                                                                                          \
		parent, name, parent "/" name                                                      \
	}
	IN(".docker", "config.json"),
	IN(".cargo", "credentials*"),
	IN(".gem", "credentials"),
	IN(".config", "gcloud"),
	IN(".config", "gh"),
	IN("git", "credentials"),
	IN(".claude", ".credentials.json"),
	IN(".codex", "auth.json"),
	IN(".gemini", "oauth_creds.json"),
#undef IN
};

/* These win over the above. */
static const char *const harmless[] = {
	".env*.example", ".env*.sample", ".env*.template", ".env*.dist", "id_*.pub", NULL,
};

static const char *first_match(const char *const *patterns, const char *name)
{
	/* Every name in a share comes here, and most have no dot for "*.pem" to look for. */
	const char *dot = strchr(name, '.');

	for (; *patterns; patterns++) {
		const char *text = **patterns == '*' ? dot : name;

		if (text && wild_match(*patterns, text, true))
			return *patterns;
	}
	return NULL;
}

const char *hide_secret_name(const char *parent, const char *name)
{
	const char *found = first_match(secrets, name);

	for (size_t i = 0; !found && i < ARRAY_LEN(placed_secrets); i++)
		if (strcasecmp(parent, placed_secrets[i].parent) == 0 &&
		    wild_match(placed_secrets[i].name, name, true))
			found = placed_secrets[i].both;
	return found && !first_match(harmless, name) ? found : NULL;
}
