#include "images/guest/save/untouched.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "images/guest/layout.h"
#include "images/guest/save/repo.h"
#include "images/guest/system/disk.h"

#define MARK_FILE "untouched" /* in SAVE_RUN_DIR */
#define SECTORS_WRITTEN_FIELD 6

/*
 * Work can be on the disk, in /dev/shm, or in a file system that the task mounts. This text changes
 * with any of them. Returns NULL if it cannot be told; the caller frees the result.
 */
static char *describe_storage(void)
{
	AUTO_FREE char *counters = repo_read_line(ROOT_DEVICE_SYSFS, "stat");
	AUTO_FREE char *mounts = repo_read_file("/proc/self", "mountinfo");
	AUTO(strv_free) struct strv fields = { 0 };
	AUTO(strv_free) struct strv in_memory = { 0 };
	struct err ignored;

	strv_split(&fields, counters, strlen(counters), ' ');
	/* The clone has been written, so a count of 0 means that the kernel does not count. */
	if (!mounts || fields.len <= SECTORS_WRITTEN_FIELD ||
	    str_eq(fields.items[SECTORS_WRITTEN_FIELD], "0") ||
	    dir_list("/dev/shm", &in_memory, &ignored) < 0 || in_memory.len > 0)
		return NULL;
	return xasprintf("%s\n%s", fields.items[SECTORS_WRITTEN_FIELD], mounts);
}

void untouched_mark(void)
{
	AUTO_FREE char *storage = describe_storage();

	repo_write_file(SAVE_RUN_DIR, MARK_FILE, storage);
}

static bool matches_mark(void)
{
	AUTO_FREE char *mark = repo_read_file(SAVE_RUN_DIR, MARK_FILE);
	AUTO_FREE char *storage = mark ? describe_storage() : NULL;

	return storage && str_eq(storage, mark);
}

bool untouched_since_mark(void)
{
	/* The first look saves a flush. The flush brings out what was written only to the cache. */
	if (!matches_mark())
		return false;
	disk_flush();
	return matches_mark();
}
