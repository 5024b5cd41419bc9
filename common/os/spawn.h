/* Starting programs: from argv arrays, with only the descriptors that they are given. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/buf.h"
#include "common/base/strv.h"

#define SPAWN_FDS_MAX 8
#define SPAWN_NULL (-1)

struct spawn {
	const char *const *argv; /* argv[0] is looked up in the child's PATH */
	const char *const *env;  /* changes to the environment: "NAME=VALUE" sets, "NAME" removes */
	bool clear_env;          /* start from an empty environment instead of ours */
	const char *dir;         /* where it starts, if not here */

	/*
	 * fds[i] becomes the child's descriptor i; SPAWN_NULL stands for /dev/null. Standard
	 * streams beyond fd_count are ours. Every other descriptor is closed.
	 */
	int fds[SPAWN_FDS_MAX];
	size_t fd_count;

	bool outlives_us; /* otherwise it is killed when we end */

	/* Runs in the child once its descriptors are in place, before it changes folder. */
	int (*prepare)(void *context, struct err *err);
	/* If set, the child runs this in place of a program, and exits with the result. */
	int (*run)(void *context);
	void *context;
};

/* Returns the child's pid once it has exec'd. Its signals are unblocked and at their defaults. */
pid_t spawn_start(const struct spawn *spawn, struct err *err);

/* A wait() status as a shell gives it: the exit code, or 128 plus the signal. */
int spawn_status(int wait_status);

/* Reaps pid and returns its spawn_status(). */
int spawn_wait(pid_t pid, struct err *err);

enum {
	SPAWN_ENDED = 1,
	SPAWN_READABLE = 2,
};

/*
 * Waits until the process pid has ended, fd is readable, or the deadline has passed. fd may be -1.
 * Returns the flags above, 0 at the deadline, or -1 with errno set. It does not reap the process,
 * which need not be our child. SPAWN_ENDED alone means that all it wrote to fd has been read.
 */
int spawn_poll(pid_t pid, int fd, int64_t deadline);

/* A program's input and output, for when they fit in memory. */
struct capture {
	const void *input;
	size_t input_len;
	const int *streams; /* if set, two descriptors to use as its standard input and output */
	size_t out_max;     /* more is an error; 0 means CAPTURE_OUT_MAX */
	int timeout_ms;     /* then it is killed; 0 means CAPTURE_TIMEOUT_MS */

	struct buf out;
	struct buf errors; /* the last CAPTURE_ERRORS_MAX bytes of standard error */
};

#define CAPTURE_OUT_MAX (256 << 20)
#define CAPTURE_ERRORS_MAX 1024
#define CAPTURE_TIMEOUT_MS (60 * 60 * 1000)

/*
 * Runs a program to its end with pipes as its standard streams (in place of fds[0] to fds[2]), and
 * returns its spawn_status(), or -1. The caller must ignore SIGPIPE if it gives input.
 */
int spawn_capture(const struct spawn *spawn, struct capture *capture, struct err *err);

/*
 * spawn_capture(), but a status other than 0 is an error that quotes the program's standard error.
 * capture may be NULL.
 */
int spawn_check(const struct spawn *spawn, struct capture *capture, struct err *err);

void capture_free(struct capture *capture);
