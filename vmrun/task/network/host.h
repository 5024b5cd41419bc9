/* How this machine itself reaches the network: its proxies, certificates and package mirrors. */
#pragma once

#include "vmrun/task/client/control.h"

/* Adds http_proxy, https_proxy and no_proxy, from our environment. */
void host_add_proxies(struct msg *msg);

/* Adds ca: every certificate that this machine's own tools trust, as PEM, and nothing else. */
int host_add_certificates(struct msg *msg, struct err *err);

/*
 * Reads what a group such as "@pypi" stands for from this machine's settings for its tool. Adds
 *   to policy   the member fields of an EGRESS_POLICY
 *   to guest    what the guest's tool must be told, as fields of a GUEST_NETWORK
 *   to mirrors  those that go through the broker, with their logins, for host_lend_mirrors()
 */
int host_add_group(const char *name, struct msg *policy, struct msg *guest, struct msg *mirrors,
		   struct err *err);

/* Hands mirrors, if there are any, straight to the VM's broker. Adds what the guest must trust to
 * guest, so call it before that is sent. */
int host_lend_mirrors(struct control *control, struct msg *mirrors, struct msg *guest,
		      struct err *err);
