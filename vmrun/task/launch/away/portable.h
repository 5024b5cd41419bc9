/*
 * Refuses what means "this machine" in a task that is to run on another. There it would open that
 * machine's own servers, which nobody asked for.
 */
#pragma once

#include "vmrun/task/launch/configure.h"

/* Checks a task's rules and host ports, and the upstreams of its secrets. */
int portable_check_task(const struct task *task, const struct secret_list *secrets,
			struct err *err);

/* Checks what the builds of a new task's layers would get. */
int portable_check_builds(const struct config *config, struct err *err);

int portable_check_rules(const struct net_rules *rules, const char *machine, struct err *err);
