/*
 * What a guest does past its limits, outside a push: holds it to its rate of connections, and logs
 * what was refused here or in a worker, at most once a minute for each limit.
 */
#pragma once

#include "common/limits/limits.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* Also puts the task's limits in force, so it comes before any child is started. */
int connection_rate_init(struct supervisor *sup, struct err *err);

/* What a worker needs for limits_report_to(). It stays ours. */
int connection_rate_report_fd(const struct supervisor *sup);

/* Counts a new stream to port. If that is one too many, tells the guest and returns false. */
bool connection_rate_admit(struct supervisor *sup, uint64_t port, int stream);

/* Logs a refusal for a limit that has no row in the table. */
void connection_rate_log_git_queue(struct supervisor *sup, const struct err *why);

/* Tells a git client why it will get no list of refs. */
void connection_rate_refuse_git(int stream, const struct err *why);
