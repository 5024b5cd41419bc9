/* Deadlines, on a clock that stands still while the machine sleeps. */
#pragma once

#include <stdint.h>

#define NO_TIMEOUT (-1)

int64_t clock_now_ms(void);

/* The time timeout_ms from now. NO_TIMEOUT gives a deadline that never comes. */
int64_t clock_deadline(int timeout_ms);

/* The time left until a deadline, as poll() takes it. */
int clock_left_ms(int64_t deadline);

/* Waits for poll() events on fd. Returns 0, or -1 with errno set: ETIMEDOUT at the deadline. */
int clock_wait_fd(int fd, short events, int64_t deadline);
