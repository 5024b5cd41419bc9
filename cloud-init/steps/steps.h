/* One function for each kind of step. They leave what Debian 13's cloud-init, 25.1, would leave. */
#pragma once

#include "cloud-init/steps/plan.h"
#include "cloud-init/steps/target.h"

#define STEPS_INSTANCE_ID "vmrun" /* cloud-init's name for this machine */

typedef int step_fn(const struct target *target, const struct msg *step, struct err *err);

step_fn step_file, step_script;                      /* files.c */
step_fn step_hostname, step_timezone, step_ca_certs; /* machine.c */
step_fn step_group, step_user;                       /* accounts.c */
step_fn step_delegate;                               /* delegate.c */
