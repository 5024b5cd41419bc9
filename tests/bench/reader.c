/*
 * reader DIR: walks DIR/tree, reads all of it, and reads DIR/large. For each it prints a name, the
 * files or bytes that it counted, and the seconds. As a bare guest's init, it first mounts DIR.
 */
#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "tests/bench/bare.h"

#define OPEN_FOLDERS_MAX 16
/* As vmrun's guest has it, so that only the servers differ. */
#define READ_AHEAD_KB 4096

typedef int visit_fn(const char *path, const struct stat *st, int type, struct FTW *where);

static long long counted;

static int count_file(const char *path, const struct stat *st, int type, struct FTW *where)
{
	(void)path;
	(void)st;
	(void)where;
	counted += type == FTW_F;
	return 0;
}

static int count_bytes(const char *path, const struct stat *st, int type, struct FTW *where)
{
	static char block[128 << 10];
	ssize_t got;
	int fd;

	(void)st;
	(void)where;
	if (type != FTW_F)
		return 0;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	while ((got = read(fd, block, sizeof(block))) > 0)
		counted += got;
	close(fd);
	return (int)got;
}

static double now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void time_visit(const char *name, const char *path, visit_fn *visit)
{
	double began_s = now_s();

	counted = 0;
	if (nftw(path, visit, OPEN_FOLDERS_MAX, FTW_PHYS) != 0)
		err(1, "cannot read %s", path);
	dprintf(STDOUT_FILENO, "%s %lld %f\n", name, counted, now_s() - began_s);
}

static void mount_share(const char *dir)
{
	char path[64];
	struct stat st;
	int fd;

	if (mkdir("/sys", 0755) < 0 || mount("sysfs", "/sys", "sysfs", 0, NULL) < 0 ||
	    mkdir(dir, 0755) < 0 || mount("data", dir, "virtiofs", MS_RDONLY, NULL) < 0 ||
	    stat(dir, &st) < 0)
		err(1, "cannot mount the share");
	snprintf(path, sizeof(path), "/sys/class/bdi/%u:%u/read_ahead_kb", major(st.st_dev),
		 minor(st.st_dev));
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || dprintf(fd, "%d", READ_AHEAD_KB) < 0)
		err(1, "cannot write %s", path);
	close(fd);
}

static void time_all(const char *dir)
{
	if (chdir(dir) < 0)
		err(1, "cannot enter %s", dir);
	time_visit("walk", "tree", count_file);
	time_visit("read", "tree", count_bytes);
	time_visit("large", "large", count_bytes);
}

int main(int argc, char **argv)
{
	if (getpid() != 1) {
		if (argc != 2)
			errx(2, "usage: reader DIR");
		time_all(argv[1]);
		return 0;
	}
	bare_load_modules();
	mount_share("/data");
	time_all("/data");
	return bare_power_off();
}
