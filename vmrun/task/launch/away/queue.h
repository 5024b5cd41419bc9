/*
 * Here, for a task that is a Slurm job: what the job asks for, and the wait for its turn.
 *
 * Keys cannot wait in the queue, since nothing there may store them. So they stay in the memory of
 * a process here until the job runs: an attached `run`, or else a *courier* in the background.
 */
#pragma once

#include "vmrun/task/launch/launch.h"

/* Beside its guest's memory, a job asks for this, and for a part in 32 of the guest's. */
#define QUEUE_MEMORY_EXTRA (512 * MIB)
/* Beside its task's time-out, a job asks for this: for images, the boot and the last save. */
#define QUEUE_TIME_EXTRA_MS (30 * 60 * 1000)

/*
 * Adds to a LINK_LAUNCH what makes it a job. Notes in the task the size that it asks for. A job
 * that may build layers first asks for enough memory for that VM too.
 */
void queue_describe_job(struct launch *launch, bool may_build, struct msg *request);

/* Before the job is submitted: notes whether it is owed keys. Only then are any sent. */
int queue_note_keys(const struct launch *launch, struct err *err);

/* After that: waits for the command to start. launch->control then carries its session. */
int queue_join(struct launch *launch, struct err *err);

/* Or else: leaves a courier, if the job is owed keys. */
int queue_leave(struct launch *launch, struct err *err);

/* The rest do nothing unless the task is a job that has not been seen to start. */

/* Brings its record up to date. */
void queue_refresh(const struct places *places, const char *name);

/*
 * If the job is owed keys and its courier has gone, as in a reboot, reads them again for a new one.
 * Returns 1 if it did, 0 if not, or -1.
 */
int queue_renew_courier(const struct places *places, const char *name, struct err *err);

/* The same, and then waits until the task has started, or has ended. */
int queue_await(const struct places *places, const char *name, struct err *err);
