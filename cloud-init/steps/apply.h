/* Applies the plan that the host made from user-data, one step after another. */
#pragma once

#include "cloud-init/steps/target.h"
#include "common/wire/msg.h"

/* For the first boot. Stops at the first failure, and stores the steps that every boot repeats. */
int steps_apply(const struct target *target, const struct msg *plan, struct err *err);

/* For later boots. Tries every stored step, and reports the first that failed. */
int steps_repeat(const struct target *target, struct err *err);
