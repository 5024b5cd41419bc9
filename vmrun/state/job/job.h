/*
 * A task that runs as a Slurm job, and its folder, CLIENT/jobs/TASK, which all nodes see.
 *
 * The folder has a whole store for that one task, so no two nodes ever share a store. While Slurm
 * has the job that `id` names, only that job's node writes to the store. At other times only the
 * login node does. No lock, socket or process id in it is used from another node.
 */
#pragma once

#include "vmrun/state/job/slurm.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* In the job's folder. */
#define JOB_ID "id"           /* until the login node has seen the job end */
#define JOB_REQUEST "request" /* the last LINK_LAUNCH, as a message's body */
#define JOB_STORE "state"
#define JOB_ORDER JOB_STORE "/" PLACES_ORDER_FILE /* until the command has started */
#define JOB_NEEDS_KEY "needs-key"                 /* while the job waits for the keys */
#define JOB_STOPPED "stopped"                     /* the user gave the order up */
#define JOB_FAILURE "failure"                     /* why the order could not be carried out */
#define JOB_INBOX "inbox" /* messages for the agent, until the store has them */
#define JOB_LOG "job.log"
#define JOB_SOCKET "start" /* on which the job takes the keys, from its own node */
#define JOB_STEPS "steps"  /* while the job takes requests; each holds a shared lock on it */

enum job_stage {
	JOB_NONE,     /* the store is the login node's */
	JOB_QUEUED,   /* with an order */
	JOB_STARTING, /* it runs, and has yet to carry out its order */
	JOB_RUNNING,  /* and so does the task */
	JOB_BUSY,     /* it is ending, or is that of a rescue */
};

struct job {
	char *task;
	char *dir;
	struct places places; /* with the job's store as its state */
	int lock;             /* orders the requests that change the folder, on the login node */

	/* As of the last look. */
	uint64_t id; /* or 0 */
	struct slurm_state slurm;
	enum job_stage stage;
};

/* clang-format off */
#define JOB_INIT { .lock = -1 }
/* clang-format on */

/* Works out the paths, and touches no file. */
int job_at(const struct places *client, const char *task, struct job *out, struct err *err);

/* Appends the names of the client's tasks that are jobs. */
int job_list(const struct places *client, struct strv *tasks, struct err *err);

/* The caller frees it. */
char *job_path(const struct job *job, const char *file);

bool job_exists(const struct job *job);
bool job_has(const struct job *job, const char *file);
int job_read(const struct job *job, const char *file, struct buf *out, struct err *err);
int job_write(const struct job *job, const char *file, const struct buf *content, struct err *err);
int job_delete(const struct job *job, const char *file, struct err *err);

/* Does nothing if we have the lock. */
int job_lock(struct job *job, int timeout_ms, struct err *err);

int job_read_id(struct job *job, struct err *err);

/*
 * Finds the stage of each job, with at most one squeue, and records the outcome of those that have
 * ended. If that fails with SLURM_UNREACHABLE, only the jobs with no id have a stage.
 */
int job_look(struct job *jobs, size_t len, struct err *err);

/* The task as its user is to see it. It heeds no lock of a job's. err->code is ENOENT if there is
 * none. */
int job_read_task(const struct job *job, struct task *out, struct err *err);

/* Gives a task that has never run a record, so that every request finds it. */
int job_write_placeholder(const struct job *job, struct err *err);

/* Submits a job that runs argv. The caller has the lock, and the stage is JOB_NONE. */
int job_submit(struct job *job, const struct strv *options, const char *const *argv,
	       struct err *err);

/* Removes the folder. The caller has the lock, and the stage is JOB_NONE. */
int job_remove(const struct job *job, struct err *err);

void job_free(struct job *job);
