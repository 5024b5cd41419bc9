/*
 * Each VM has a supervisor, which is the init of the VM's PID namespace, so that every process of
 * the VM ends with it. It runs one event loop, and never blocks outside it while the guest runs. It
 * trusts its control connections, which are the user's, and nothing from the guest or a worker.
 */
#pragma once

#include <event2/event.h>

#include "images/store/image.h"
#include "vmrun/state/store/log.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

enum phase {
	PHASE_BOOTING,
	PHASE_READY, /* the guest takes requests */
	PHASE_ENDING,
	PHASE_ENDED, /* the VM is gone; clients are reading their last messages */
};

/* Everything here lasts as long as the process. */
struct supervisor {
	struct places places;
	struct strv user_env; /* SUPERVISOR_GIT_VARIABLES */
	const struct role *role;
	struct vm vm;
	struct image image;
	struct task task; /* zeroed while the VM has no task */
	/* These point into task or, for a VM that has none, into vm. */
	const struct net_rules *rules;
	struct refusals *blocked;
	char *error; /* why the VM failed, or NULL */
	enum phase phase;
	struct event_base *loop;
	int host_proc;       /* the host's /proc, which numbers processes as the user sees them */
	pid_t qemu;          /* as our namespace numbers processes */
	struct log host_log; /* the standard error of every child */
	struct log console_log;
	struct log event_log;
	struct peer *domain; /* the link to vmrun-domain */

	/* Each of these is private to the file of its name. */
	struct children *children;
	struct clients *clients;
	struct command *command;
	struct console *console;
	struct ending *ending;
	struct connection_rate *connection_rate;
	struct guest *guest;
	struct host_ports *host_ports;
	struct inboxes *inboxes;
	struct messages *messages;
	struct proxy *proxy;
	struct reports *reports;
	struct snapshot *snapshot;
	struct standby *standby;
	struct traffic *traffic;
	struct worker *broker;
	struct worker *mirrors;
};

static inline void timer_start(struct event *timer, uint64_t ms)
{
	const struct timeval wait = { (time_t)(ms / 1000), (long)(ms % 1000) * 1000 };

	evtimer_add(timer, &wait);
}
