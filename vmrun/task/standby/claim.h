/* How a launch uses the pool. Nothing here can fail it: with no standby VM, it boots its own. */
#pragma once

#include "vmrun/task/client/control.h"

/*
 * Hands task, which the caller owns through lock, to a ready VM of its kind. If it returns true,
 * control is as control_launch() would have left it. Adds the VMs that it used up, dead ones too,
 * to *spent.
 */
bool claim_standby(const struct places *places, const struct task *task, int lock,
		   struct control *control, size_t *spent);

/*
 * Starts VMs of task's kind until wanted of them stand by. If wanted is 0, it only replaces the
 * spent VMs, and not even those if `vmrun standby 0` has run since.
 */
void claim_refill(const struct places *places, const struct task *task, size_t spent,
		  size_t wanted);
