/* The lists of system calls that the roles' filters are put together from. */
#pragma once

#include "common/sandbox/syscall_filter.h"

/* Parts of allow-lists. */
extern const struct call_rule calls_of_any_worker[];
extern const struct call_rule calls_for_vhost[];
extern const struct call_rule calls_for_no_files[];
extern const struct call_rule calls_for_reading[];
extern const struct call_rule calls_for_walking[];
extern const struct call_rule calls_for_libgit2[];
extern const struct call_rule calls_for_network[];
extern const struct call_rule calls_for_broker_setup[];

/* Parts of deny-lists. */
extern const struct call_rule calls_denied_to_programs[];
extern const struct call_rule calls_denied_to_git[];
extern const struct call_rule calls_denied_to_qemu[];
