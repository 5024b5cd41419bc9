#include "images/guest/standby/standby.h"

#include <fcntl.h>
#include <linux/random.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "images/guest/clone/clone.h"
#include "images/guest/clone/git.h"
#include "images/guest/clone/index.h"
#include "images/guest/layout.h"
#include "images/guest/network/interface.h"
#include "images/guest/network/network.h"
#include "images/guest/save/caches.h"
#include "images/guest/save/save.h"
#include "images/guest/system/boot.h"
#include "images/guest/system/disk.h"
#include "images/guest/system/etc.h"
#include "images/guest/system/vsock.h"

/* In memory, so that the task's disk shows nothing of it. */
#define WARM_UP_DIR RUN_DIR "/rehearsal"
#define WARM_UP_BASE WARM_UP_DIR "/base"
#define WARM_UP_NETWORK WARM_UP_DIR "/network"
#define READ_LAYER_MAX_MS 30000
#define RESEEDED_NOTE "<6>vmrun: reseeded by the host\n"

/* Gives a repository with one commit, in a pack as in the base store. */
static int make_base(const struct user *user, struct oid *commit, struct err *err)
{
	const char *const *const steps[] = {
		ARGV("init", "--quiet", "--template="),
		ARGV("add", "."),
		ARGV("-c", "user.name=vmrun", "-c", "user.email=vmrun@vmrun.invalid", "commit",
		     "--quiet", "--message=rehearsal"),
		ARGV("repack", "-adq"),
	};
	AUTO(capture_free) struct capture io = { 0 };

	if (dir_make(WARM_UP_BASE, 0700, err) < 0 ||
	    file_write(WARM_UP_BASE "/file", "\n", 1, 0600, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(steps); i++)
		if (git_run_as(user, WARM_UP_BASE, steps[i], NULL, err) < 0)
			return -1;
	if (git_run_as(user, WARM_UP_BASE, ARGV("rev-parse", "HEAD"), &io, err) < 0)
		return -1;
	*commit = oid_parse(buf_str(&io.out));
	return 0;
}

static int clone_and_save(struct err *err)
{
	AUTO(user_free) struct user root = user_root();
	AUTO(msg_free) struct msg request = { 0 };
	AUTO(save_result_free) struct save_result unused = { 0 };
	const struct saver saver = {
		.user = &root,
		.scope.clone = WARM_UP_DIR "/clone",
		.save_repo_dir = WARM_UP_DIR "/save-repo",
		.run_dir = WARM_UP_DIR,
		.dial = vsock_connect,
	};
	struct oid commit;

	if (make_base(&root, &commit, err) < 0)
		return -1;
	msg_add(&request, "base", commit.hex);
	if (clone_create(&request, &root, saver.scope.clone, WARM_UP_BASE "/.git/objects", err) < 0)
		return -1;
	/* The save then finds nothing new, and leaves the host alone. */
	save_note_new_clone(&saver, commit.hex);
	return save_now(&saver, &unused, err);
}

/* The interface goes with its descriptor: the launch brings the range of addresses to use. */
static int set_up_network(struct err *err)
{
	AUTO_FD int device = -1;
	AUTO_FD int listener = -1;
	AUTO(names_free) struct names names = { 0 };
	struct name_range range;

	if (name_range_parse(NAME_RANGE_DEFAULT, &range, err) < 0 ||
	    dir_make(WARM_UP_NETWORK, 0700, err) < 0)
		return -1;
	names = names_new(range);
	device = interface_create(&names, err);
	listener = device < 0 ? -1 : interface_listen(0, err);
	if (listener < 0)
		return -1;
	return network_configure(WARM_UP_NETWORK, WARM_UP_NETWORK, &(struct msg){ 0 }, err);
}

/* Looks at the files of the project's layer, as the task's `git status` and each save will. */
static void read_layer(void)
{
	int64_t deadline = clock_deadline(READ_LAYER_MAX_MS);
	AUTO_WALK FTS *tree = dir_walk(GUEST_REPO, FTS_XDEV);
	AUTO(buf_free) struct buf index = { 0 };
	struct err ignored;
	FTSENT *entry;

	file_read(GUEST_REPO "/.git/index", INDEX_FILE_MAX, &index, &ignored);
	while (tree && clock_left_ms(deadline) > 0 && (entry = fts_read(tree)))
		if (entry->fts_info == FTS_D && caches_match_folder(entry->fts_path))
			fts_set(tree, entry, FTS_SKIP);
}

int standby_warm_up(struct err *err)
{
	struct err ignored;
	char byte;

	if (disk_grow(err) < 0 || etc_set_up_git("/etc", err) < 0)
		return -1;
	/* The kernel takes no new key before it has its first. */
	if (getrandom(&byte, sizeof(byte), 0) < 0)
		return err_sys(err, "cannot wait for the random generator");
	/* These only save time. If git is broken, the launch says so. */
	boot_load_balloon(&ignored);
	clone_and_save(&ignored);
	set_up_network(&ignored);
	read_layer();
	disk_flush();
	return dir_remove(WARM_UP_DIR, err);
}

int standby_reseed(const char *seed, struct err *err)
{
	AUTO_FD int pool = open("/dev/urandom", O_WRONLY | O_CLOEXEC);
	struct err ignored;

	if (!*seed)
		return err_set(err, "the request has no seed");
	if (pool < 0 || fd_write_all(pool, seed, strlen(seed)) < 0 ||
	    ioctl(pool, RNDRESEEDCRNG) < 0)
		return err_sys(err, "cannot reseed the random generator");
	file_write("/dev/kmsg", RESEEDED_NOTE, strlen(RESEEDED_NOTE), 0, &ignored);
	return 0;
}
