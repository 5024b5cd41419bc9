/* Sets up a booting VM's network: its rules, its secrets, the host's proxies and certificates. */
#pragma once

#include "vmrun/task/agent/preset.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/settings/secret.h"

/* Looks up the task's secrets and reads their keys. It creates nothing, so call it first. */
int network_access_prepare(const struct places *places, const struct task *task,
			   const struct preset *preset, struct secret_list *secrets,
			   struct err *err);

/* Sets up the host's side, which needs no guest, and fills guest, a GUEST_NETWORK. */
int network_access_hand_over(struct secret_list *secrets, const struct task *task,
			     struct control *control, struct msg *guest, struct err *err);

/* Whether the task can reach anything, and so is given certificates when it boots. */
bool network_access_is_granted(const struct task *task);

/*
 * If rule is a group, adds its members to request and, if it is to be allowed, what its tool must
 * know to guest and its brokered mirrors to mirrors. A group that this machine lacks can be denied,
 * but not allowed.
 */
int network_access_add_group(const struct net_rule *rule, struct msg *request, struct msg *guest,
			     struct msg *mirrors, struct err *err);
