#include "common/os/clock.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <time.h>

int64_t clock_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_deadline(int timeout_ms)
{
	return timeout_ms == NO_TIMEOUT ? INT64_MAX : clock_now_ms() + timeout_ms;
}

int clock_left_ms(int64_t deadline)
{
	int64_t left = deadline - clock_now_ms();

	if (deadline == INT64_MAX)
		return NO_TIMEOUT;
	return left < 0 ? 0 : (int)MIN(left, INT_MAX);
}

int clock_wait_fd(int fd, short events, int64_t deadline)
{
	struct pollfd watch = { .fd = fd, .events = events };
	int ready;

	do
		ready = poll(&watch, 1, clock_left_ms(deadline));
	while (ready < 0 && errno == EINTR);
	if (ready == 0)
		errno = ETIMEDOUT;
	return ready > 0 ? 0 : -1;
}
