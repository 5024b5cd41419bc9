#include "images/guest/save/caches.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/base/strv.h"

/* clang-format off */
static const char *const folders[] = {
	/* Packages, and what is compiled from them */
	"/node_modules", "/bower_components", "/__pycache__", "/site-packages", "/go/bin",
	"/go/pkg/mod", "/go/pkg/sumdb", "/.cache", "/.cargo", "/.rustup", "/.npm", "/.nvm",
	"/.pnpm-store", "/.yarn", "/.bun", "/.m2", "/.gradle", "/.gem", "/.rbenv", "/.pyenv", "/.tox",
	"/.terraform", "/.local/lib", "/.local/share",
	/* Agents' own checkpoints */
	"/.gemini/history", "/.codex/.tmp", "/.codex/memories", "/.claude/plugins",
};

static const char *const temporary_folders[] = {
	"pytest-of-*", "bats-run-*", "go-build[0-9]*", "pip-req-build-*", "pip-install-*",
	"node-compile-cache", "v8-compile-cache-*", "tsx-[0-9]*", "jest_??", "hsperfdata_*", NULL,
};
/* clang-format on */

bool caches_match_folder(const char *path)
{
	for (size_t i = 0; i < ARRAY_LEN(folders); i++)
		if (str_ends_with(path, folders[i]))
			return true;
	return false;
}

static bool matches_any(const char *name, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, name, 0) != 0)
		patterns++;
	return *patterns;
}

bool caches_match_temporary(const char *name)
{
	return matches_any(name, temporary_folders);
}

bool caches_match_marker(const char *name)
{
	return str_eq(name, "CACHEDIR.TAG") || str_eq(name, "conda-meta");
}

bool caches_match_venv_part(const char *name)
{
	return matches_any(name, ARGV(VENV_MARKER, "CACHEDIR.TAG", ".gitignore", ".lock", "bin",
				      "include", "lib", "lib64", "share"));
}
