#include "images/guest/system/tmpfiles.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "images/guest/layout.h"
#include "images/guest/system/conf.h"
#include "images/guest/system/user.h"

/* The first line for a path wins. */
static const char *const defaults[] = {
	"d /run/lock 1777",
	"L /run/shm - - - - /dev/shm",
	"d " USER_RUNTIME_DIR "0 0700",
	NULL,
};

enum field {
	TYPE,
	PATH,
	MODE,
	OWNER,
	GROUP,
	AGE,
	TARGET,
	FIELD_COUNT
};

/* A field that is left out, or is "-", becomes NULL. */
static void split(char *line, const char *fields[FIELD_COUNT])
{
	for (int i = 0; i < FIELD_COUNT; i++) {
		const char *field = strtok_r(i == 0 ? line : NULL, " \t", &line);

		fields[i] = field && !str_eq(field, "-") ? field : NULL;
	}
}

static void make_parents(char *path, size_t root_len)
{
	for (char *slash = path + root_len; (slash = strchr(slash + 1, '/')) && slash[1];) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

static int make_folder(const char *root, const char *path, const char *const fields[FIELD_COUNT])
{
	AUTO_FREE char *etc_dir = xasprintf("%s/etc", root);
	const char *mode = fields[MODE] ?: "755";

	if (mkdir(path, 0700) < 0 || chown(path, user_find_uid(fields[OWNER], etc_dir),
					   user_find_gid(fields[GROUP], etc_dir)) < 0)
		return -1;
	return chmod(path, strtoul(mode + strspn(mode, "~:"), NULL, 8));
}

/* A % stands for something that only systemd knows, and its own folder would say that it runs. */
static bool is_ours_to_make(const char *path)
{
	return str_after(path, "/run/") && !strchr(path, '%') &&
	       !path_is_within(path, "/run/systemd");
}

static void create(const char *root, char *line)
{
	const char *fields[FIELD_COUNT];
	AUTO_FREE char *path = NULL;
	const char *name;
	bool is_link;

	split(line, fields);
	if (!fields[TYPE] || !fields[PATH])
		return;
	name = str_after(fields[PATH], "/var") ?: fields[PATH];
	is_link = *fields[TYPE] == 'L' && fields[TARGET];
	if (!is_ours_to_make(name) || !(is_link || strchr("dD", *fields[TYPE])))
		return;
	path = xasprintf("%s%s", root, name);
	make_parents(path, strlen(root));
	if ((is_link ? symlink(fields[TARGET], path) : make_folder(root, path, fields)) < 0 &&
	    errno != EEXIST)
		say("warning: cannot create %s: %m", path);
}

void tmpfiles_create(const char *root)
{
	AUTO(strv_free) struct strv lines = { 0 };

	strv_extend(&lines, defaults);
	strv_push_owned(&lines, xasprintf("d " USER_RUNTIME_DIR "%d 0700 %d %d", GUEST_UID,
					  GUEST_UID, GUEST_GID));
	conf_read_folders(root, "tmpfiles.d", &lines);
	for (size_t i = 0; i < lines.len; i++)
		create(root, lines.items[i]);
}
