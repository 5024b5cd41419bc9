/* A launch's dealings with the pool. Neither can fail it: without a standby VM, it boots cold. */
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
 * Starts VMs of task's kind until wanted of them stand by. If that is 0, it replaces those that
 * were spent, unless the pool has been emptied since.
 */
void claim_refill(const struct places *places, const struct task *task, size_t spent,
		  size_t wanted);
