/* How this machine itself reaches the network: its proxies, certificates and package mirrors. */
#pragma once

#include "common/wire/msg.h"

/* Adds http_proxy, https_proxy and no_proxy, from our environment. */
void host_add_proxies(struct msg *msg);

/* Adds ca: every certificate that this machine's own tools trust, as PEM, and nothing else. */
int host_add_certificates(struct msg *msg, struct err *err);

/*
 * Asks the machine's own apt or npm what "@apt" or "@npm" stands for. Adds the member fields of an
 * EGRESS_POLICY to policy, and what the guest's tool must be told to guest, a GUEST_NETWORK.
 */
int host_add_group(const char *group, struct msg *policy, struct msg *guest, struct err *err);
