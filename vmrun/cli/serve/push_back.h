/*
 * Pushes a task's refs to the inbox on the client's machine, as gitprotocol-pack(5) describes it.
 * `git push` will not do: the refs have other names here, and the connection must outlast the push.
 */
#pragma once

#include "vmrun/state/work/ref_groups.h"

/*
 * Makes one push that takes the group's refs towards those in wanted; it may take several to get
 * there. have lists commits that the client has, besides those that its inbox lists. A refusal is
 * no failure here, since the client sees it. On failure the inbox is told that nothing will come,
 * if it is not too late for that.
 */
int push_back(const struct task *task, const struct ref_groups *wanted, enum ref_group group,
	      const struct strv *have, int sock, struct err *err);
