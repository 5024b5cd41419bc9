#include "bridge/hide/hidden_paths.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "bridge/hide/private_key.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"

int hidden_paths_open(struct hidden_paths *paths, const struct hide_policy *policy, struct err *err)
{
	paths->root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (paths->root < 0)
		return err_sys(err, "cannot open /");
	paths->decider = decider_new(policy, paths->root);
	return 0;
}

void hidden_paths_close(struct hidden_paths *paths)
{
	if (paths->decider) {
		decider_free(take_ptr(&paths->decider));
		close(paths->root);
	}
}

static struct decider_entry examine(const char *path, const char *name)
{
	struct stat st = { 0 };

	fstatat(AT_FDCWD, path, &st, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT);
	return (struct decider_entry){ name, S_ISDIR(st.st_mode), st.st_dev, st.st_ino };
}

static struct folder *enter_share(struct hidden_paths *paths, const char *origin)
{
	struct decider_entry share = examine(origin, origin);
	AUTO_FREE char *where = xasprintf(".%s", origin);

	decider_refresh(paths->decider);
	return decider_find_share(paths->decider, &share)
		       ?: decider_enter_share(paths->decider, &share, where, origin);
}

static struct verdict decide_last(struct hidden_paths *paths, struct folder *dir,
				  const struct decider_entry *entry, const char *path)
{
	struct verdict verdict = decider_decide(paths->decider, dir, entry);
	AUTO_FD int fd = -1;
	const char *format;
	struct stat st;

	if (verdict_hides(verdict) || entry->is_dir ||
	    !decider_must_scan_for_key(paths->decider, dir, entry->name) || lstat(path, &st) < 0 ||
	    !S_ISREG(st.st_mode))
		return verdict;
	fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	format = private_key_find_in_file(fd);
	return format ? (struct verdict){ .reason = HIDE_KEY, .rule = format } : verdict;
}

static struct verdict decide(struct hidden_paths *paths, const char *origin, const char *path,
			     bool *is_dir)
{
	struct folder *dir = enter_share(paths, origin);
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(buf_free) struct buf whole = { 0 };

	strv_split(&names, path, strlen(path), '/');
	buf_puts(&whole, origin);
	for (size_t i = 0; i < names.len; i++) {
		struct folder *inner;
		struct decider_entry entry;

		buf_printf(&whole, "/%s", names.items[i]);
		entry = examine(whole.data, names.items[i]);
		*is_dir = entry.is_dir;
		inner = i + 1 < names.len ? decider_enter(paths->decider, dir, &entry) : NULL;
		if (!inner)
			return decide_last(paths, dir, &entry, whole.data);
		dir = inner;
	}
	return (struct verdict){ 0 };
}

struct verdict hidden_paths_check(struct hidden_paths *paths, const char *origin, const char *path)
{
	bool is_dir;

	return decide(paths, origin, path, &is_dir);
}

bool hidden_paths_list(struct hidden_paths *paths, const char *origin, hidden_paths_fn *report,
		       void *context)
{
	AUTO(strv_free) struct strv queue = { 0 };
	struct err ignored;

	strv_push(&queue, "");
	for (size_t next = 0; next < queue.len; next++) {
		AUTO_FREE char *dir = xasprintf("%s/%s", origin, queue.items[next]);
		AUTO(strv_free) struct strv names = { 0 };

		/* What we cannot list, the guest cannot either. */
		dir_list(dir, &names, &ignored);
		for (size_t i = 0; i < names.len; i++) {
			AUTO_FREE char *bare = xasprintf("%s%s", queue.items[next], names.items[i]);
			bool is_dir = false;
			struct verdict verdict = decide(paths, origin, bare, &is_dir);
			AUTO_FREE char *path = xasprintf("%s%s", bare, is_dir ? "/" : "");

			if (++paths->names_seen > HIDDEN_PATHS_NAMES_MAX)
				return false;
			if ((verdict_hides(verdict) || verdict.scrubbed) &&
			    !report(context, path, verdict))
				return false;
			if (is_dir && !verdict_hides(verdict) && !verdict.scrubbed)
				strv_push(&queue, path);
		}
	}
	return true;
}
