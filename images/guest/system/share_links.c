#include "images/guest/system/share_links.h"

#include <limits.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "images/guest/layout.h"

#define RECORD_MAX (SHARE_LINKS_MAX * PATH_MAX)

struct links {
	struct strv paths;
	struct strv targets; /* runs parallel */
};

static void links_free(struct links *links)
{
	strv_free(&links->paths);
	strv_free(&links->targets);
}

/* The first link for a path wins. */
static void add(struct links *links, const char *path, const char *target)
{
	if (links->paths.len == SHARE_LINKS_MAX || path_is_within(path, GUEST_REPO) ||
	    strv_contains(&links->paths, path))
		return;
	strv_push(&links->paths, path);
	strv_push(&links->targets, target);
}

static void add_each_folder(struct links *links, const char *prefix, const char *source)
{
	AUTO_DIR DIR *dir = opendir(source);
	const struct dirent *entry;

	while (dir && links->paths.len < SHARE_LINKS_MAX && (entry = readdir(dir))) {
		AUTO_FREE char *path = xasprintf("%s%s", prefix, entry->d_name);
		AUTO_FREE char *target = xasprintf("%s/%s", source, entry->d_name);

		if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
			add(links, path, target);
	}
}

static void list_wanted(const struct msg *request, struct links *out)
{
	AUTO(links_free) struct links asked = { 0 };

	msg_get_list(request, "link", &asked.paths);
	msg_get_list(request, "link_target", &asked.targets);
	for (size_t i = 0; i < MIN(asked.paths.len, asked.targets.len); i++) {
		const char *path = asked.paths.items[i];

		(str_ends_with(path, "/") ? add_each_folder : add)(out, path,
								   asked.targets.items[i]);
	}
}

bool share_links_include(const char *path)
{
	char target[PATH_MAX] = "";
	struct stat st;

	return readlink(path, target, sizeof(target) - 1) > 0 && lstat(path, &st) == 0 &&
	       st.st_uid == 0 &&
	       (path_is_within(target, SHARES_DIR) || str_eq(target, GUEST_REPO) ||
		str_eq(target, GUEST_HOME));
}

static bool leads_to(const char *path, const char *target)
{
	char found[PATH_MAX] = "";

	return readlink(path, found, sizeof(found) - 1) > 0 && str_eq(found, target);
}

static int make_link(const char *path, const char *target)
{
	if (leads_to(path, target))
		return 0;
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *folder = xstrndup(path, slash - path);

		if (mkdir(folder, 0755) == 0 && chown(folder, GUEST_UID, GUEST_GID) < 0)
			return -1;
	}
	if (share_links_include(path))
		unlink(path);
	return symlink(target, path);
}

void share_links_update(const struct msg *request, const char *record)
{
	AUTO(links_free) struct links wanted = { 0 };
	AUTO(strv_free) struct strv earlier = { 0 };
	AUTO(buf_free) struct buf before = { 0 };
	AUTO(buf_free) struct buf made = { 0 };
	struct err ignored;

	list_wanted(request, &wanted);
	file_read(record, RECORD_MAX, &before, &ignored);
	strv_split(&earlier, buf_str(&before), before.len, '\0');
	for (size_t i = 0; i < earlier.len; i++)
		if (!strv_contains(&wanted.paths, earlier.items[i]) &&
		    share_links_include(earlier.items[i]))
			unlink(earlier.items[i]);
	for (size_t i = 0; i < wanted.paths.len; i++)
		if (make_link(wanted.paths.items[i], wanted.targets.items[i]) == 0)
			buf_append(&made, wanted.paths.items[i], strlen(wanted.paths.items[i]) + 1);
	if (made.len > 0 || before.len > 0)
		file_write(record, buf_str(&made), made.len, 0644, &ignored);
}
