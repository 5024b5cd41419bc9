/*
 * A task and its folder, STATE/tasks/NAME.
 *
 * Whoever holds the lock on that folder owns the task, and alone may change its record or disk. The
 * supervisor holds it for as long as it lives, so the lock, not the record, says whether a VM runs.
 *
 * A task on another machine has a folder here too, with no disk and no supervisor. How it went is
 * then only what that machine last said: see vmrun/state/link.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/strv.h"
#include "common/net/rule.h"
#include "common/wire/msg.h"
#include "vmrun/state/project/project.h"
#include "vmrun/state/store/refusals.h"
#include "vmrun/state/store/shares.h"
#include "vmrun/state/store/vm.h"

#define TASK_NAME_MAX 40
#define NO_EXIT_CODE (-1)
#define EXIT_CODE_MAX 255
#define EXIT_TIMED_OUT 124

/* In the task's folder, beside the files of its VM. */
#define TASK_RECORD "task.json"
#define TASK_OUTPUT_LOG "output.log"

enum task_state {
	TASK_STARTING,
	TASK_RUNNING,
	TASK_EXITED,  /* its command ended */
	TASK_STOPPED, /* by the user or its time-out */
	TASK_CRASHED,
	TASK_DISCARDED,
};

struct task {
	char *name;
	char *dir;
	struct project project;

	/* What the user asked for. */
	char *machine;     /* the ssh destination that it runs on; NULL for this machine */
	char *repo;        /* the checkout that it was launched from */
	char *subfolder;   /* of repo, where its commands start; NULL for the top */
	char *base;        /* the commit it started at; NULL if the checkout had none */
	char *from;        /* the task whose work it started at, or NULL */
	char *forked_from; /* the task whose disk it started on, or NULL */
	struct vm_spec vm;
	char *agent;       /* the name of its preset, or NULL */
	char *asked_image; /* the id that its settings came to, before anything is added for the
			      project; or NULL */
	struct strv environments; /* the kinds that its project's layer has: nix, direnv */
	uint64_t kvm_cpus;        /* its CPUs on KVM, if it is emulated now; or 0 */
	uint64_t timeout_ms;      /* 0 for none */
	struct shares shares;
	struct strv env; /* NAME=VALUE, or NAME for a value that is the user's and is not stored */
	struct strv command;
	char *prompt;        /* that the launch put in command, or NULL */
	uint64_t message_id; /* of the message that command delivers, or 0; see prompts.h */
	struct strv hide;    /* globs */
	struct strv unhide;
	struct net_rules rules;
	char *address_range;    /* see name_range.h; NULL for the default */
	struct strv host_ports; /* see port_map.h */
	struct strv secrets;    /* their names; definitions and keys are read again at each boot */
	bool image_by_option;   /* the settings files alone would give another image */
	bool has_user_data;
	bool is_interactive; /* its command is the agent's interactive one */
	bool discard_at_end;
	bool is_trial;   /* `compare` will purge it, so it keeps no work safe */
	bool share_home; /* the user has agreed to a share that holds HOME */

	/* If it is a Slurm job, of which machine is the login node. */
	struct strv job_options; /* for sbatch, from the settings */
	uint64_t job_time_ms;    /* the most that a job may ask for, or 0 */
	char *queued_for;        /* while it is starting: Slurm's reason, if it is queued */
	bool needs_key;          /* likewise: its job runs, and waits for us */
	bool is_job;

	/* How it went. */
	enum task_state state;
	bool launched;      /* a command has been started, so the disk may hold work */
	bool unsaved;       /* no save has been confirmed since a command last started */
	bool used_network;  /* it reached a host or used a key, so its audit log matters */
	bool out_of_memory; /* see shortage.h */
	bool disk_full;
	bool status_unseen; /* see result.h */
	bool output_unseen;
	bool purging; /* a purge was cut short, and gc may finish it */
	char *save_error;
	char *left_behind; /* a line that names the files which the last save skipped, or NULL */
	int exit_code;
	char *error;
	struct refusals blocked;
	uint64_t backing_files; /* see backing.h */
	struct strv
		reverse_forwards; /* more host ports, of `forward --reverse`, while it is live */
	uint64_t created_s;
	uint64_t ended_s;
	uint64_t discarded_s;
	uint64_t supervisor_pid; /* as the host numbers processes; 0 unless the VM runs */
	uint64_t qemu_pid;

	/* What its machine last said of its work there: see work_describe(). */
	char *digest_there; /* NULL if it has said nothing yet */
	uint64_t commits_there;
	bool has_work_there;
	bool discarded_there; /* by --rm, so only its work and logs are left there */
	bool leaving; /* all of it is here, and its machine may have forgotten it as we asked */

	/* Not stored: what came of asking its machine just now. */
	struct msg status; /* a LINK_TASK, or empty */
	bool unreachable;
};

int task_check_name(const char *name, struct err *err);
const char *task_state_name(enum task_state state);
/* Returns false if name is NULL, or no state's. */
bool task_state_parse(const char *name, enum task_state *out);

static inline bool task_is_live(const struct task *task)
{
	return task->state == TASK_STARTING || task->state == TASK_RUNNING;
}

/* Whether another machine has the task, as far as we know. A discard brings it here for good. */
static inline bool task_is_away(const struct task *task)
{
	return task->machine && task->state != TASK_DISCARDED;
}

/* The path of a file in the task's folder. The caller frees it. */
char *task_path(const struct task *task, const char *file);

/* Fills a zeroed *out with the VM that would run the task. The task may lack a name as yet. */
void task_describe_vm(const struct task *task, struct vm *out);

/* Fails as task_create() would now, for a caller with slow work to do first. */
int task_check_name_free(const char *state_dir, const char *name, struct err *err);

/* Claims task->name and writes the first record. Returns a descriptor that holds the lock. */
int task_create(const char *state_dir, struct task *task, struct err *err);

/* Returns a descriptor that makes task_create() wait until the caller closes it. */
int task_block_creation(const char *state_dir, struct err *err);

/* Reads a task as it is now, without owning it. err->code is ENOENT if there is none. */
int task_read(const char *state_dir, const char *name, struct task *out, struct err *err);

/*
 * Takes a task's lock and reads it. Returns a descriptor that holds the lock. err->code is
 * EWOULDBLOCK if its owner kept the lock for all of timeout_ms.
 */
int task_own(const char *state_dir, const char *name, int timeout_ms, struct task *out,
	     struct err *err);

/* The same with no wait at all, for a caller that can do without. */
int task_try_own(const char *state_dir, const char *name, struct task *out, struct err *err);

/* Fails, and says what to do, unless the task has a disk that a command has run on. */
int task_check_disk(const struct task *task, struct err *err);

/* Appends the names of all tasks, sorted. */
int task_list(const char *state_dir, struct strv *names, struct err *err);

void task_free(struct task *task);

struct tasks {
	struct task *items;
	size_t len;
};

/* Moves *task to the end of the list. */
void tasks_push(struct tasks *tasks, struct task *task);
void tasks_free(struct tasks *tasks);
