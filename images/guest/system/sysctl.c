#include "images/guest/system/sysctl.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/text/say.h"
#include "images/guest/system/conf.h"

#define WILDCARDS "*?["

static const char *const defaults[] = {
	/* Debian 13's, from packages that an image seldom has: systemd and linux-sysctl-defaults.
	 */
	"fs.protected_fifos = 1",
	"fs.protected_regular = 2",
	"kernel.pid_max = 4194304",
	"net.ipv4.ping_group_range = 0 2147483647",
	"vm.max_map_count = 1048576",
	/* The kernel's own, which follow the size of memory, are too few to watch a node_modules.
	 */
	"fs.inotify.max_user_instances = 1024",
	"fs.inotify.max_user_watches = 1048576",
	NULL,
};

struct setting {
	char *path;        /* in /proc/sys; may have wildcards */
	const char *value; /* NULL if the line only exempts the path from wildcards */
	bool may_fail;
};

/* If a key's first separator is a dot, its slashes stand for dots, as in the name of a VLAN. */
static void turn_into_path(char *key)
{
	if (key[strcspn(key, "./")] != '.')
		return;
	for (; *key; key++)
		if (*key == '.' || *key == '/')
			*key = *key == '.' ? '/' : '.';
}

/* A line is "[-]KEY = VALUE" or "-KEY". The result points into it. */
static struct setting parse(const char *root, char *line)
{
	struct setting setting = { .may_fail = *line == '-' };
	char *equals = strchr(line, '=');
	char *key;

	if (equals) {
		*equals = '\0';
		setting.value = conf_trim(equals + 1);
	}
	key = conf_trim(line + setting.may_fail);
	turn_into_path(key);
	setting.path = xasprintf("%s/proc/sys/%s", root, key + (*key == '/'));
	return setting;
}

/* Not glob(), which would bring NSS into a static program. */
static void expand(const char *pattern, struct strv *paths)
{
	AUTO(strv_free) struct strv parts = { 0 };

	strv_split(&parts, pattern, strlen(pattern), '/');
	strv_push(paths, "");
	for (size_t i = 0; i < parts.len; i++) {
		AUTO(strv_free) struct strv dirs = *paths;
		const char *part = parts.items[i];

		*paths = (struct strv){ 0 };
		for (size_t j = 0; j < dirs.len; j++) {
			AUTO(strv_free) struct strv names = { 0 };
			struct err ignored;

			if (strpbrk(part, WILDCARDS))
				dir_list(dirs.items[j], &names, &ignored);
			else
				strv_push(&names, part);
			for (size_t k = 0; k < names.len; k++)
				if (fnmatch(part, names.items[k], 0) == 0)
					strv_push_owned(paths, xasprintf("%s/%s", dirs.items[j],
									 names.items[k]));
		}
	}
}

static void write_value(const char *path, const struct setting *setting)
{
	AUTO_FD int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	if ((fd < 0 || write(fd, setting->value, strlen(setting->value)) < 0) && !setting->may_fail)
		say("warning: cannot set %s: %m", path);
}

/* A wildcard leaves alone the paths that have a line of their own, which are in named. */
static void apply(const struct setting *setting, const struct strv *named)
{
	AUTO(strv_free) struct strv paths = { 0 };

	if (!setting->value)
		return;
	if (!strpbrk(setting->path, WILDCARDS)) {
		write_value(setting->path, setting);
		return;
	}
	expand(setting->path, &paths);
	for (size_t i = 0; i < paths.len; i++)
		if (!strv_contains(named, paths.items[i]))
			write_value(paths.items[i], setting);
}

void sysctl_apply(const char *root)
{
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO_FREE struct setting *settings = NULL;

	strv_extend(&lines, defaults);
	conf_read_folders(root, "sysctl.d", &lines);
	settings = xreallocarray(NULL, lines.len, sizeof(*settings));
	for (size_t i = 0; i < lines.len; i++) {
		settings[i] = parse(root, lines.items[i]);
		strv_push_owned(&paths, settings[i].path);
	}
	for (size_t i = 0; i < lines.len; i++)
		apply(&settings[i], &paths);
}
