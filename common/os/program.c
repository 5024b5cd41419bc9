#include "common/os/program.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/os/package.h"

char *program_libexec(const char *name, struct err *err)
{
	/* Kept, since the link goes wrong once the mount namespace that we started in has gone. */
	static char self[PATH_MAX];
	AUTO_FREE char *copy = NULL;
	AUTO_FREE char *path = NULL;
	char *dir;

	/* Not realpath(): an upgrade deletes the file under a running task, but not its folder. */
	if (!*self && readlink("/proc/self/exe", self, sizeof(self) - 1) < 0) {
		err_sys(err, "cannot find the running program");
		return NULL;
	}
	/* We are in PREFIX/bin, or two levels down, as PREFIX/libexec/vmrun is. */
	copy = xstrdup(self);
	dir = dirname(copy);
	if (!str_ends_with(dir, "/bin"))
		dir = dirname(dir);
	dir = dirname(dir);
	path = xasprintf("%s/libexec/vmrun/%s", str_eq(dir, "/") ? "" : dir, name);
	if (access(path, R_OK) < 0) {
		err_sys(err, "cannot find %s", path);
		err_hint(err, "Build or install vmrun again.");
		return NULL;
	}
	return take_ptr(&path);
}

char *program_folders(void)
{
	const char *search = getenv("PATH") ?: "";
	AUTO(strv_free) struct strv dirs = { 0 };
	struct buf kept = { 0 };

	strv_split(&dirs, search, strlen(search), ':');
	for (size_t i = 0; i < dirs.len; i++)
		if (dirs.items[i][0] == '/')
			buf_printf(&kept, "%s%s", kept.len > 0 ? ":" : "", dirs.items[i]);
	return kept.len > 0 ? buf_take(&kept) : xstrdup("/usr/local/bin:/usr/bin:/bin");
}

static char *search_path(const char *name)
{
	AUTO_FREE char *search = program_folders();
	AUTO(strv_free) struct strv dirs = { 0 };

	strv_split(&dirs, search, strlen(search), ':');
	strv_extend(&dirs, ARGV("/usr/sbin", "/sbin"));
	for (size_t i = 0; i < dirs.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dirs.items[i], name);
		struct stat st;

		if (stat(path, &st) == 0 && S_ISREG(st.st_mode) && access(path, X_OK) == 0)
			return take_ptr(&path);
	}
	return NULL;
}

static int not_installed(const char *names, const char *packages, struct err *err)
{
	err_format(err, ENOENT, "cannot find %s in PATH", names);
	return package_hint(packages, err);
}

char *program_find(const char *name, const char *package, struct err *err)
{
	char *path = search_path(name);

	if (!path)
		not_installed(name, package, err);
	return path;
}

int program_check_all(const struct program_need *needs, struct err *err)
{
	AUTO(buf_free) struct buf names = { 0 };
	AUTO(buf_free) struct buf packages = { 0 };

	for (; needs->name; needs++) {
		AUTO_FREE char *path = search_path(needs->name);

		if (path)
			continue;
		buf_printf(&names, "%s%s", names.len > 0 ? ", " : "", needs->name);
		buf_printf(&packages, "%s%s", packages.len > 0 ? " " : "", needs->package);
	}
	return names.len > 0 ? not_installed(names.data, packages.data, err) : 0;
}
