#include "vmrun/task/settings/environment.h"

#include "common/base/str.h"
#include "common/base/strv.h"

/* clang-format off */
const struct environment_kind environment_kinds[ENVIRONMENT_COUNT] = {
	[ENVIRONMENT_DEVCONTAINER] = {
		"devcontainer",
		.files = ARGV(".devcontainer/devcontainer.json", ".devcontainer.json"),
		.inputs = ARGV(".devcontainer/**", ".devcontainer.json"),
	},
	[ENVIRONMENT_DOCKERFILE] = {
		"dockerfile",
		.files = ARGV("Dockerfile", "Containerfile"),
		.inputs = ARGV("Dockerfile", "Containerfile", ".dockerignore"),
	},
	[ENVIRONMENT_NIX] = {
		"nix",
		.files = ARGV("flake.nix", "shell.nix"),
		.inputs = ARGV("**/*.nix", "**/flake.lock"),
	},
	[ENVIRONMENT_DIRENV] = {
		"direnv",
		.files = ARGV(".envrc"),
		.inputs = ARGV("**/.envrc*", ".env", "**/*.nix", "**/flake.lock"),
	},
};
/* clang-format on */

int environments_add(struct environments *chosen, const char *name, struct err *err)
{
	if (str_eq(name, ENVIRONMENT_NONE)) {
		*chosen = (struct environments){ .is_given = true };
		return 0;
	}
	for (enum environment kind = 0; kind < ENVIRONMENT_COUNT; kind++) {
		if (str_eq(name, environment_kinds[kind].name)) {
			chosen->is_given = chosen->has[kind] = true;
			return 0;
		}
	}
	return err_set(err, "expected one of " ENVIRONMENT_NAMES ", not '%s'", name);
}
