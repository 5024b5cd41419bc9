/*
 * Holds the guest to its limit on new connections per second. Also logs each limit that the guest
 * hits, here or in a worker, at most once a minute. The inbox logs the limits on a push.
 */
#pragma once

#include "common/limits/limits.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* Also puts the task's limits in force, so it comes before any child is started. */
int connection_rate_init(struct supervisor *sup, struct err *err);

/* The pipe that a worker passes to limits_report_to(). The caller must not close it. */
int connection_rate_report_fd(const struct supervisor *sup);

/* Counts a new stream to port. If it is over the limit, tells the guest and returns false. */
bool connection_rate_admit(struct supervisor *sup, uint64_t port, int stream);

/* Logs that too many git connections are waiting. That limit is fixed, so limits.h lacks it. */
void connection_rate_log_git_queue(struct supervisor *sup, const struct err *why);

/* Tells a git client why it will get no list of refs. */
void connection_rate_refuse_git(int stream, const struct err *why);
