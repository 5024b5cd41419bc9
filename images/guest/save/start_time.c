#include "images/guest/save/start_time.h"

#include <fcntl.h>
#include <poll.h>
#include <time.h>

#include "common/base/cleanup.h"

static bool is_later(const struct timespec *a, const struct timespec *b)
{
	return a->tv_sec != b->tv_sec ? a->tv_sec > b->tv_sec : a->tv_nsec > b->tv_nsec;
}

/* The mark is the date of an empty file. */
void start_time_mark(const char *path)
{
	AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	struct timespec start, tick, first_tick;

	if (fd < 0)
		return;
	clock_gettime(CLOCK_REALTIME, &start);
	futimens(fd, (struct timespec[]){ start, start });
	/* Files are dated by this clock, which moves only every few milliseconds. */
	clock_gettime(CLOCK_REALTIME_COARSE, &first_tick);
	for (tick = first_tick; !is_later(&tick, &start) && !is_later(&first_tick, &tick);) {
		poll(NULL, 0, 1);
		clock_gettime(CLOCK_REALTIME_COARSE, &tick);
	}
}

struct timespec start_time_read(const char *path)
{
	struct timespec now;
	struct stat mark;

	/* If the clock was put back, new files look older than the mark. */
	clock_gettime(CLOCK_REALTIME, &now);
	if (stat(path, &mark) < 0 || is_later(&mark.st_mtim, &now))
		return (struct timespec){ 0 };
	return mark.st_mtim;
}

bool start_time_precedes(const struct timespec *start, const struct stat *file)
{
	return is_later(&file->st_ctim, start);
}
