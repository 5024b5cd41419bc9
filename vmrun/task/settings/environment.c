#include "vmrun/task/settings/environment.h"

#include <glob.h>

#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"

/* clang-format off */
const struct environment_kind environment_kinds[ENVIRONMENT_COUNT] = {
	[ENVIRONMENT_DEVCONTAINER] = {
		"devcontainer",
		.files = ARGV(".devcontainer/devcontainer.json", ".devcontainer.json", DEVCONTAINER_FILE("*")),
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

bool environment_is_named(const struct environment_kind *kind, const char *value)
{
	const char *choice = str_after(value, DEVCONTAINER_CHOICE);

	if (choice)
		return *choice && kind == &environment_kinds[ENVIRONMENT_DEVCONTAINER];
	return str_eq(value, kind->name);
}

static bool has_match(const char *top, const char *file)
{
	AUTO(buf_free) struct buf pattern = { 0 };
	AUTO(globfree) glob_t found = { 0 };

	for (; *top; top++)
		buf_printf(&pattern, "%s%c", strchr("*?[\\", *top) ? "\\" : "", *top);
	buf_printf(&pattern, "/%s", file);
	return glob(pattern.data, GLOB_NOSORT, NULL, &found) == 0;
}

const char *environment_find_file(const struct environment_kind *kind, const char *top)
{
	for (const char *const *file = kind->files; *file; file++)
		if (has_match(top, *file))
			return *file;
	return NULL;
}

int environments_add(struct environments *chosen, const char *name, struct err *err)
{
	if (str_eq(name, ENVIRONMENT_NONE)) {
		*chosen = (struct environments){ .is_given = true };
		return 0;
	}
	for (enum environment kind = 0; kind < ENVIRONMENT_COUNT; kind++) {
		if (environment_is_named(&environment_kinds[kind], name)) {
			chosen->is_given = chosen->has[kind] = true;
			return 0;
		}
	}
	return err_set(err, "expected one of " ENVIRONMENT_NAMES ", not '%s'", name);
}
