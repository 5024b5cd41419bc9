/*
 * Lists a share as the file server would show it. The decider rules on every name, and each git
 * folder is the made-up one. What we may not read is left out, since a guest could not read it.
 */
#include <fcntl.h>
#include <limits.h>

#include "bridge/hide/decider.h"
#include "bridge/hide/git_ask.h"
#include "bridge/hide/git_dirs.h"
#include "bridge/hide/private_key.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/limits/limits.h"
#include "common/os/dir.h"
#include "common/wire/git.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/copies.h"
#include "vmrun/task/copy/plan.h"

#define PACK_FOLDER "objects/pack"

struct walk {
	struct copy_plan *plan;
	const struct share *share;
	int root;
	struct decider *decider;
	struct buf path; /* in the copy, of what is being visited */
	size_t top_len;  /* of the share's own path in the copy */
	uint64_t files;
	uint64_t bytes;
	struct strv repositories; /* whose histories have been counted */
};

/* A made-up git folder that is being visited. */
struct git_folder {
	const char *dir; /* as made_up_git_open() takes it */
	size_t top_len;
	struct buf tips;
	bool shows_packs;
};

static void walk_free(struct walk *walk)
{
	if (walk->decider)
		decider_free(walk->decider);
	close_fd(&walk->root);
	buf_free(&walk->path);
	strv_free(&walk->repositories);
}

static void git_folder_free(struct git_folder *git)
{
	buf_free(&git->tips);
}

static const char *path_in_share(const struct walk *walk)
{
	return walk->path.data + walk->top_len;
}

static int check_limit(const struct walk *walk, enum limit limit, uint64_t used, struct err *err)
{
	const struct limit_kind *kind = &limit_kinds[limit];
	uint64_t max = limit_in(&walk->plan->order.task->vm.limits, limit);

	if (used <= max)
		return 0;
	err_format(err, 0, "/" GUEST_FS_SHARES "/%s (%s): %s (limit %s=%s)", walk->share->name,
		   walk->share->dir, kind->excess, kind->name, limit_format(limit, max).text);
	return err_hint(err, "Share less, leave some of it out with --hide, or give --limit %s=%s.",
			kind->name, kind->is_size ? "SIZE" : "N");
}

/* Counts the entry at walk->path. */
static int count(struct walk *walk, uint64_t bytes, struct err *err)
{
	if (walk->path.len > COPY_PATH_MAX) {
		err_format(err, 0, "cannot copy %s%.200s...: the path is longer than %d bytes",
			   walk->share->dir, path_in_share(walk), COPY_PATH_MAX);
		return err_hint(err, "Leave it out with --hide.");
	}
	walk->bytes += bytes;
	if (check_limit(walk, LIMIT_COPY_FILES, ++walk->files, err) < 0)
		return -1;
	return check_limit(walk, LIMIT_COPY_SIZE, walk->bytes, err);
}

static int add_file(struct walk *walk, enum source source, const char *dir, size_t dir_len,
		    const struct stat *st, struct err *err)
{
	struct copy_key key = plan_file_key(dir, walk->path.data + dir_len + 1, st);
	struct entry *entry = plan_add(walk->plan, ENTRY_FILE, walk->path.data, key.text);

	entry->source = source;
	entry->dir = dir;
	entry->name_at = dir_len + 1;
	return count(walk, st->st_size, err);
}

static int add_folder(struct walk *walk, struct err *err)
{
	plan_add(walk->plan, ENTRY_FOLDER, walk->path.data, "");
	return count(walk, 0, err);
}

/* Made-up git folders. */

/* Takes the id at the start of each line of HEAD or packed-refs. */
static void add_tips(struct git_folder *git, const struct buf *text)
{
	AUTO(strv_free) struct strv lines = { 0 };

	strv_split(&lines, buf_str(text), text->len, '\n');
	for (size_t i = 0; i < lines.len; i++)
		if (str_hex_len(lines.items[i]) >= OID_HEX_LEN)
			buf_printf(&git->tips, "%.*s\n", (int)str_hex_len(lines.items[i]),
				   lines.items[i]);
}

static int add_git_file(struct walk *walk, struct git_folder *git, const char *name,
			const struct made_up_file *file, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct stat st;

	if (file->inode == 0 && fstat(file->fd, &st) == 0)
		return add_file(walk, SOURCE_MADE_UP, git->dir, git->top_len, &st, err);
	if (!rule_files_read(file->fd, GIT_ASK_BYTES_MAX, &text))
		return err_sys(err, "cannot read %s of %s", name, git->dir);
	if (str_eq(name, "HEAD") || str_eq(name, "packed-refs"))
		add_tips(git, &text);
	plan_add_text(walk->plan, walk->path.data, buf_str(&text));
	return count(walk, text.len, err);
}

/* The packs are made only if they are lacking, so a made-up name stands for all of them. */
static bool shows_packs(struct walk *walk, struct folder *dir)
{
	for (const char *const *name = ARGV("pack-" NULL_OID ".pack", "pack-" NULL_OID ".idx");
	     *name; name++)
		if (verdict_hides(decider_decide(
			    walk->decider, dir,
			    &(struct decider_entry){ *name, .device = MADE_UP_DEVICE })))
			return false;
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): a made-up folder is two deep */
static int visit_git_folder(struct walk *walk, struct git_folder *git, struct folder *dir,
			    struct err *err)
{
	AUTO(buf_free) struct buf listing = { 0 };
	AUTO(strv_free) struct strv names = { 0 };
	struct made_up_file file = { .fd = -1 };
	size_t len = walk->path.len;

	if (str_eq(walk->path.data + git->top_len, "/" PACK_FOLDER)) {
		git->shows_packs = shows_packs(walk, dir);
		return 0;
	}
	decider_open_made_up(walk->decider, dir, NULL, true, &file);
	rule_files_read(file.fd, SIZE_MAX, &listing);
	close_fd(&file.fd);
	strv_split(&names, buf_str(&listing), listing.len, '\0');
	for (size_t i = 0; i < names.len; i++) {
		const char *name = names.items[i];
		AUTO_FD int fd = -1;
		struct decider_entry entry;
		struct folder *inner;
		struct stat st = { .st_dev = MADE_UP_DEVICE };

		buf_truncate(&walk->path, len);
		buf_printf(&walk->path, "/%s", name);
		/* To read the folder of packs would make them. */
		decider_open_made_up(walk->decider, dir, name, !str_eq(name, "pack"), &file);
		fd = file.fd;
		st.st_ino = file.inode;
		if (fd < 0 || (file.inode == 0 && fstat(fd, &st) < 0))
			continue;
		entry = (struct decider_entry){ name, file.is_dir, st.st_dev, st.st_ino };
		if (verdict_hides(decider_decide(walk->decider, dir, &entry)))
			continue;
		inner = file.is_dir ? decider_enter(walk->decider, dir, &entry) : NULL;
		if (inner ? add_folder(walk, err) < 0 || visit_git_folder(walk, git, inner, err) < 0
			  : add_git_file(walk, git, name, &file, err) < 0)
			return -1;
	}
	buf_truncate(&walk->path, len);
	return 0;
}

/* It counts as all that its objects take on disk, which is quick to learn. */
static int add_history(struct walk *walk, const struct git_folder *git, struct err *err)
{
	AUTO(git_dirs_free) struct git_dirs dirs = { 0 };
	AUTO(buf_free) struct buf shallow = { 0 };
	AUTO_FREE char *path = xasprintf("%s/" PACK_FOLDER, walk->path.data);
	AUTO_FREE char *objects = NULL;
	AUTO_FD int fd =
		git_dirs_find(git->dir, &dirs) ? git_dirs_open(dirs.common, "objects") : -1;

	if (fd < 0 || !git_dirs_read_text(dirs.common, "shallow", GIT_ASK_BYTES_MAX, &shallow))
		return 0;
	objects = xasprintf("%s/objects", dirs.common);
	plan_add_history(walk->plan, path,
			 &(struct history_source){ dirs.common, objects, buf_str(&shallow),
						   git->tips.data, .is_needed = false });
	if (strv_contains(&walk->repositories, dirs.common))
		return 0;
	strv_push(&walk->repositories, dirs.common);
	return count(walk, dir_usage(objects), err);
}

/* The folder at walk->path is made up from what the first dir_len bytes of that path name. */
static int visit_repository(struct walk *walk, struct folder *top, size_t dir_len, struct err *err)
{
	AUTO_FREE char *dir =
		xasprintf("%s%.*s", str_eq(walk->share->dir, "/") ? "" : walk->share->dir,
			  (int)(dir_len - walk->top_len), path_in_share(walk));
	AUTO(git_folder_free)
	struct git_folder git = { plan_keep(walk->plan, dir), .top_len = walk->path.len };

	if (visit_git_folder(walk, &git, top, err) < 0)
		return -1;
	return git.shows_packs && git.tips.len > 0 ? add_history(walk, &git, err) : 0;
}

/* The host's own files. */

/* As in the file server, an absolute target in a share becomes the guest's path of that file. */
static int add_symlink(struct walk *walk, int dir_fd, const char *name, struct err *err)
{
	const struct shares *shares = &walk->plan->order.task->shares;
	const struct share *innermost = NULL;
	AUTO_FREE char *target = NULL;
	char text[PATH_MAX] = "";

	if (readlinkat(dir_fd, name, text, sizeof(text) - 1) <= 0)
		return 0;
	for (const struct share *share = shares->items; share < shares->items + shares->len;
	     share++)
		if (path_is_within(text, share->dir) &&
		    (!innermost || strlen(share->dir) > strlen(innermost->dir)))
			innermost = share;
	if (innermost)
		target = xasprintf(
			"/" GUEST_FS_SHARES "/%s%s", innermost->name,
			text + (str_eq(innermost->dir, "/") ? 0 : strlen(innermost->dir)));
	if (strlen(target ?: text) >= PATH_MAX)
		return 0;
	plan_add(walk->plan, ENTRY_SYMLINK, walk->path.data, target ?: text);
	return count(walk, 0, err);
}

static bool is_readable(struct walk *walk, struct folder *dir, int dir_fd, const char *name)
{
	AUTO_FD int fd = -1;

	if (!decider_must_scan_for_key(walk->decider, dir, name))
		return faccessat(dir_fd, name, R_OK, AT_EACCESS) == 0;
	fd = open_without_symlinks(dir_fd, name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	return fd >= 0 && !private_key_find_in_file(fd);
}

static int visit_folder(struct walk *walk, struct folder *dir, const struct stat *st,
			struct err *err);

/* NOLINTNEXTLINE(misc-no-recursion): COPY_PATH_MAX bounds it */
static int visit(struct walk *walk, struct folder *dir, int dir_fd, const char *name,
		 struct err *err)
{
	struct made_up_file file = { .fd = -1 };
	struct decider_entry entry;
	struct folder *inner;
	struct stat st;

	if (decider_open_made_up(walk->decider, dir, name, false, &file)) {
		bool exists = file.fd >= 0;

		close_fd(&file.fd);
		entry = (struct decider_entry){ name, true, MADE_UP_DEVICE, file.inode };
		inner = exists ? decider_enter(walk->decider, dir, &entry) : NULL;
		if (inner && add_folder(walk, err) < 0)
			return -1;
		return inner ? visit_repository(walk, inner, walk->path.len - strlen("/.git"), err)
			     : 0;
	}
	if (fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0)
		return 0;
	entry = (struct decider_entry){ name, S_ISDIR(st.st_mode), st.st_dev, st.st_ino };
	if (entry.is_dir) {
		inner = decider_enter(walk->decider, dir, &entry);
		return inner ? visit_folder(walk, inner, &st, err) : 0;
	}
	if (verdict_hides(decider_decide(walk->decider, dir, &entry)))
		return 0;
	if (S_ISLNK(st.st_mode))
		return add_symlink(walk, dir_fd, name, err);
	if (!S_ISREG(st.st_mode) || !is_readable(walk, dir, dir_fd, name))
		return 0;
	return add_file(walk, SOURCE_SHARE, walk->share->dir, walk->top_len, &st, err);
}

/* Opens the folder at walk->path, if it is still the one that the decider has entered. */
static DIR *open_folder(const struct walk *walk, const struct stat *entered)
{
	AUTO_FREE char *path = xasprintf("%s%s", walk->share->dir, path_in_share(walk));
	AUTO_FD int fd = open_without_symlinks(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || st.st_dev != entered->st_dev ||
	    st.st_ino != entered->st_ino)
		return NULL;
	return fdopendir(take_fd(&fd));
}

/* NOLINTNEXTLINE(misc-no-recursion): COPY_PATH_MAX bounds it */
static int visit_folder(struct walk *walk, struct folder *dir, const struct stat *st,
			struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct made_up_file file = { .fd = -1 };
	size_t len = walk->path.len;
	AUTO_DIR DIR *listing = NULL;

	if (add_folder(walk, err) < 0)
		return -1;
	if (decider_missed_folder(dir))
		return 0;
	if (decider_open_made_up(walk->decider, dir, NULL, false, &file)) {
		close_fd(&file.fd);
		return visit_repository(walk, dir, len, err);
	}
	listing = open_folder(walk, st);
	if (!listing && (errno == EMFILE || errno == EIO))
		return err_sys(err, "cannot list %s%s", walk->share->dir, path_in_share(walk));
	for (const struct dirent *found; listing && (found = readdir(listing));)
		if (!str_eq(found->d_name, ".") && !str_eq(found->d_name, ".."))
			strv_push(&names, found->d_name);
	strv_sort(&names);
	for (size_t i = 0; listing && i < names.len; i++) {
		buf_printf(&walk->path, "/%s", names.items[i]);
		if (visit(walk, dir, dirfd(listing), names.items[i], err) < 0)
			return -1;
		buf_truncate(&walk->path, len);
	}
	return 0;
}

int plan_add_share(struct copy_plan *plan, const struct share *share, struct err *err)
{
	AUTO(walk_free)
	struct walk walk = { plan, share, .root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC) };
	AUTO_FREE char *from_root = xasprintf(".%s", share->dir);
	struct decider_entry top;
	struct stat st;

	if (walk.root < 0 || lstat(share->dir, &st) < 0)
		return err_sys(err, "cannot copy %s", share->dir);
	walk.decider = decider_new(&plan->policy, walk.root);
	buf_printf(&walk.path, COPY_SHARES "/%s", share->name);
	walk.top_len = walk.path.len;
	top = (struct decider_entry){ share->name, true, st.st_dev, st.st_ino };
	return visit_folder(&walk, decider_enter_share(walk.decider, &top, from_root, share->dir),
			    &st, err);
}
