/* Slurm's own programs. All text goes to them as arguments, and never through a shell. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/err.h"
#include "common/base/strv.h"

/* The err->code of a controller that does not answer. It says nothing about any job. */
#define SLURM_UNREACHABLE EHOSTUNREACH

/* A job gets this signal SLURM_WARNING_S before its time limit, or up to a minute sooner. */
#define SLURM_WARNING SIGUSR1
#define SLURM_WARNING_S 120

enum slurm_phase {
	SLURM_QUEUED,
	SLURM_RUNNING,
	SLURM_ENDING, /* its processes may still be there */
	SLURM_ENDED,
};

struct slurm_state {
	enum slurm_phase phase;
	/* Why it is queued, or how it ended, in Slurm's words. Empty once Slurm has forgotten it.
	 */
	char words[128];
};

/*
 * Appends those of our variables that Slurm's programs, and so a job, may have. Slurm stores them,
 * and others could hold a key, or hide a job from squeue.
 */
void slurm_environment(struct strv *env);

/* Submits a job that runs argv in dir, with log as its standard error. */
int slurm_submit(const char *dir, const struct strv *options, const char *log,
		 const char *const *argv, uint64_t *id, struct err *err);

/* One squeue, for all of the user's jobs. */
int slurm_list(struct strv *jobs, struct err *err);

/* Slurm uses an id again in the end, so the job's folder must end in dir_suffix too. */
struct slurm_state slurm_find(const struct strv *jobs, uint64_t id, const char *dir_suffix);

int slurm_cancel(uint64_t id, struct err *err);

/* Runs argv in a running job, with stream as its standard input and output. */
pid_t slurm_step(uint64_t id, const char *const *argv, int stream, int errors, struct err *err);
