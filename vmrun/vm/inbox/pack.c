#include "vmrun/vm/inbox/pack.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "bridge/git/push.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define PACK_MODE 0444
#define PACK_DIR_ENTRIES_MAX 16

/* Where a pack comes from and goes to. */
struct move {
	int from_dir;
	const char *to_dir;
	uint64_t bytes; /* taken so far */
};

static DIR *open_pack_dir(const char *inbox_dir)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	AUTO_FREE char *path = xasprintf("%s/objects", inbox_dir);
	AUTO_FD int objects = open(path, flags);
	AUTO_FD int fd = objects < 0 ? -1 : openat(objects, "pack", flags);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (dir)
		take_fd(&fd);
	return dir;
}

/* Sets *hash, which the caller frees, from the one pack-HASH.pack in dir, if there is any. */
static int find_pack(DIR *dir, char **hash, struct err *err)
{
	const struct dirent *entry;

	for (size_t seen = 0; (entry = readdir(dir)); seen++) {
		const char *rest = str_after(entry->d_name, "pack-");

		if (seen == PACK_DIR_ENTRIES_MAX)
			return err_set(err, "the inbox holds too many files");
		if (!rest || str_hex_len(rest) != OID_HEX_LEN ||
		    !str_eq(rest + OID_HEX_LEN, ".pack"))
			continue;
		if (*hash)
			return err_set(err, "the inbox holds more than one pack");
		*hash = xstrndup(rest, OID_HEX_LEN);
	}
	return 0;
}

/* Two folders on one device may still be on different mounts, between which links fail too. */
static bool shares_mount(int fd, const char *dir)
{
	struct statx a, b;

	return statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &a) == 0 &&
	       statx(AT_FDCWD, dir, 0, STATX_MNT_ID, &b) == 0 && a.stx_mnt_id == b.stx_mnt_id &&
	       a.stx_dev_major == b.stx_dev_major && a.stx_dev_minor == b.stx_dev_minor;
}

/* Replaces *fd with an unnamed copy in dir. */
static int copy_into(const char *dir, int *fd, off_t size, struct err *err)
{
	AUTO_FD int original = take_fd(fd);

	*fd = open(dir, O_TMPFILE | O_WRONLY | O_CLOEXEC, PACK_MODE);
	if (*fd < 0)
		return err_sys(err, "cannot create a file in %s", dir);
	for (off_t done = 0; done < size;) {
		ssize_t n = sendfile(*fd, original, &done, size - done);

		if (n < 0)
			return err_sys(err, "cannot copy the pack to %s", dir);
		if (n == 0)
			return err_set(err, "the pack shrank while it was copied");
	}
	return 0;
}

static int take_file(struct move *move, const char *name, struct pack_file *out, struct err *err)
{
	struct stat st;

	out->path = xasprintf("%s/%s", move->to_dir, name);
	/* Without O_NONBLOCK, a FIFO of this name would hold us for ever. */
	out->fd = openat(move->from_dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (out->fd < 0 || fstat(out->fd, &st) < 0)
		return err_sys(err, "cannot open %s in the inbox", name);
	if (!S_ISREG(st.st_mode) || st.st_nlink != 1)
		return err_set(err, "%s in the inbox is not a plain file with one name", name);
	move->bytes += st.st_size;
	if (move->bytes > limit_get(LIMIT_STORAGE))
		return limit_refuse(LIMIT_STORAGE, err);
	if (!shares_mount(out->fd, move->to_dir) &&
	    copy_into(move->to_dir, &out->fd, st.st_size, err) < 0)
		return -1;
	if (fchmod(out->fd, PACK_MODE) < 0 || fsync(out->fd) < 0)
		return err_sys(err, "cannot write the pack to disk");
	return 0;
}

int pack_take(const char *inbox_dir, const char *task_objects, struct pack *out, struct err *err)
{
	AUTO_FREE char *to_dir = xasprintf("%s/pack", task_objects);
	struct move move = { .to_dir = to_dir };
	AUTO_DIR DIR *dir = open_pack_dir(inbox_dir);
	AUTO_FREE char *hash = NULL;

	if (!dir)
		return err_sys(err, "cannot open the inbox's packs");
	if (find_pack(dir, &hash, err) < 0)
		return -1;
	move.from_dir = dirfd(dir);
	/* The index comes last, because readers find a pack by it. */
	for (const char *const *suffix = ARGV("pack", "idx"); hash && *suffix; suffix++) {
		AUTO_FREE char *name = xasprintf("pack-%s.%s", hash, *suffix);

		if (take_file(&move, name, &out->files[out->len++], err) < 0)
			return -1;
	}
	out->bytes = move.bytes;
	return 0;
}

int pack_check_room(const struct pack *pack, const char *task_objects, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/pack", task_objects);

	if (pack->len > 0 && dir_usage(dir) + pack->bytes > limit_get(LIMIT_STORAGE))
		return limit_refuse(LIMIT_STORAGE, err);
	return 0;
}

int pack_place(struct pack *pack, struct err *err)
{
	for (size_t i = 0; i < pack->len; i++) {
		struct pack_file *file = &pack->files[i];
		AUTO_FREE char *source = xasprintf("/proc/self/fd/%d", file->fd);

		/* A pack is named by its content, so one that is already there is the same. */
		file->placed =
			linkat(AT_FDCWD, source, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW) == 0;
		if (!file->placed && errno != EEXIST)
			return err_sys(err, "cannot create %s", file->path);
	}
	return pack->len > 0 ? file_sync_parent(pack->files[0].path, err) : 0;
}

void pack_withdraw(struct pack *pack)
{
	for (size_t i = pack->len; i-- > 0;)
		if (pack->files[i].placed && unlink(pack->files[i].path) == 0)
			pack->files[i].placed = false;
}

void pack_free(struct pack *pack)
{
	for (size_t i = 0; i < pack->len; i++) {
		close_fd(&pack->files[i].fd);
		free(pack->files[i].path);
	}
	*pack = (struct pack){ 0 };
}
