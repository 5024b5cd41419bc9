#include "bridge/hide/secret_names.h"

#include <string.h>

#include "bridge/hide/wild.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

static const char *const secrets[] = {
	/* Settings that hold tokens */
	".env*", ".netrc", "_netrc", ".npmrc", ".pypirc", ".git-credentials", ".gitconfig*",
	".gitcookies", ".pgpass", ".my.cnf", ".htpasswd", ".vault-token", ".s3cfg", ".terraformrc",
	"*.tfstate", ".claude.json", ".bash_history", ".zsh_history",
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
/* clang-format off */
#define IN(parent, name) { parent, name, parent "/" name }
/* clang-format on */
	IN(".docker", "config.json"),
	IN(".cargo", "credentials*"),
	IN(".gem", "credentials"),
	IN(".config", "gcloud"),
	IN(".config", "gh"),
	IN(".config", "git"),
	IN("git", "credentials"),
	IN(".terraform.d", "credentials*"),
	IN(".claude", ".credentials.json"),
	IN(".codex", "auth.json"),
	IN(".gemini", "oauth_creds.json"),
#undef IN
};

/* These win over the above. */
static const char *const harmless[] = {
	".env*.example", ".env*.sample", ".env*.template", ".env*.dist", "id_*.pub", NULL,
};

/* What editors, tools and people put after a file's name to name a copy of it. */
static const char *const copy_marks[] = {
	"~",    ".~*~",  "#",     ".sw[a-p]", ".un~",        ".bak*", ".backup*",
	".old", ".orig", ".save", ".tmp",     ".tmp[.0-9]*", ".lock", NULL,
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

static const char *match_name(const char *parent, const char *name)
{
	const char *found = first_match(secrets, name);

	for (size_t i = 0; !found && i < ARRAY_LEN(placed_secrets); i++)
		if (strcasecmp(parent, placed_secrets[i].parent) == 0 &&
		    wild_match(placed_secrets[i].name, name, true))
			found = placed_secrets[i].both;
	return found && !first_match(harmless, name) ? found : NULL;
}

const char *hide_secret_name(const char *parent, const char *name)
{
	const char *found = match_name(parent, name);

	for (size_t len = 1; !found && name[0] && name[len]; len++) {
		AUTO_FREE char *original = NULL;

		if (!strchr(".~#", name[len]) || !first_match(copy_marks, name + len))
			continue;
		original = xstrndup(name, len);
		found = match_name(parent, original);
		/* vim and Emacs also put a character in front. */
		if (!found && strchr(".#", name[0]))
			found = match_name(parent, original + 1);
	}
	return found;
}
