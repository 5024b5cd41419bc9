#include "images/guest/system/shortages.h"

#include <fcntl.h>
#include <string.h>
#include <sys/vfs.h>

#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/units.h"

/* Writes begin to fail before the last block goes, and a program that fails frees a little. */
#define FULL_BELOW_BYTES (16 * MIB)
#define FULL_BELOW_FILES 64

#define KILLS_KEY "\noom_kill "
#define KMSG_RECORD_MAX 8192

static uint64_t count_oom_kills(void)
{
	AUTO(buf_free) struct buf stats = { 0 };
	struct err ignored;
	const char *line;

	if (file_read("/proc/vmstat", MIB, &stats, &ignored) < 0)
		return 0;
	line = strstr(buf_str(&stats), KILLS_KEY);
	return line ? strtoull(line + strlen(KILLS_KEY), NULL, 10) : 0;
}

/* Kills at a cgroup's own limit, such as a container's. Only the kernel's log tells them apart. */
static uint64_t count_cgroup_kills(void)
{
	AUTO_FD int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char record[KMSG_RECORD_MAX];
	uint64_t count = 0;
	ssize_t len;

	while ((len = read(log, record, sizeof(record) - 1)) > 0) {
		record[len] = '\0';
		count += strstr(record, "constraint=CONSTRAINT_MEMCG") != NULL;
	}
	return count;
}

static bool ran_out_of_memory(void)
{
	uint64_t kills = count_oom_kills();

	return kills > 0 && kills > count_cgroup_kills();
}

static bool disk_is_full(void)
{
	struct statfs fs;

	return statfs("/", &fs) == 0 &&
	       (fs.f_bavail * fs.f_bsize < FULL_BELOW_BYTES || fs.f_ffree < FULL_BELOW_FILES);
}

void shortages_report(struct msg *answer)
{
	msg_add_u64(answer, "out_of_memory", ran_out_of_memory());
	msg_add_u64(answer, "disk_full", disk_is_full());
}
