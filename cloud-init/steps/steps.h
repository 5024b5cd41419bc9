/* One function for each kind of step. They leave what Debian 13's cloud-init, 25.1, would leave. */
#pragma once

#include "cloud-init/steps/target.h"
#include "common/wire/msg.h"

#define STEPS_INSTANCE_ID "vmrun" /* cloud-init's name for this machine */

typedef int step_fn(const struct target *target, const struct msg *step, struct err *err);

step_fn step_file, step_script;                      /* files.c */
step_fn step_hostname, step_timezone, step_ca_certs; /* machine.c */
step_fn step_group, step_user;                       /* accounts.c */
step_fn step_delegate;                               /* delegate.c */

/* plan.c. A step is a message with the fields that common/wire/userdata.h describes. */
/* Reads the next step from rest into *step. Returns false at the end of the plan. */
bool plan_next_step(struct cursor *rest, struct msg *step);
/* Gets a field, and fails if the step lacks it. */
int step_text(const struct msg *step, const char *key, const char **out, struct err *err);
/* Appends the step's content, decoded. */
int step_content(const struct msg *step, struct buf *out, struct err *err);
/* Is the field there, and 1? */
bool step_flag(const struct msg *step, const char *key);
