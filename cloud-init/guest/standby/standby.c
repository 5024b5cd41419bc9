#include "cloud-init/guest/standby/standby.h"

#include <fcntl.h>
#include <linux/random.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>

#include "cloud-init/guest/clone/git.h"
#include "cloud-init/guest/layout.h"
#include "cloud-init/guest/system/disk.h"
#include "cloud-init/guest/system/etc.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"

/* In memory, so that the task's disk shows nothing of it. */
#define STAGE_DIR RUN_DIR "/rehearsal"
#define RESEEDED_NOTE "<6>vmrun: reseeded by the host\n"

static int run_git(struct err *err)
{
	const char *const *const steps[] = {
		ARGV("init", "--quiet", "--template="),
		ARGV("add", "."),
		ARGV("-c", "user.name=vmrun", "-c", "user.email=vmrun@vmrun.invalid", "commit",
		     "--quiet", "--message=rehearsal"),
		ARGV("repack", "-adq"),
		ARGV("read-tree", "--reset", "-u", "HEAD"),
		ARGV("status", "--porcelain"),
	};
	AUTO(user_free) struct user root = user_root();

	if (dir_make(STAGE_DIR, 0700, err) < 0 ||
	    file_write(STAGE_DIR "/file", "\n", 1, 0600, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(steps); i++)
		if (git_run(&root, STAGE_DIR, steps[i], NULL, err) < 0)
			return -1;
	return 0;
}

int standby_rehearse(struct err *err)
{
	struct err ignored;
	char byte;

	if (disk_grow(err) < 0 || etc_trust_repositories("/etc", err) < 0)
		return -1;
	/* The kernel takes no new key before it has its first. */
	if (getrandom(&byte, sizeof(byte), 0) < 0)
		return err_sys(err, "cannot wait for the random generator");
	/* It only saves time. If git is broken, the launch says so. */
	run_git(&ignored);
	disk_flush();
	return dir_remove(STAGE_DIR, err);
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
