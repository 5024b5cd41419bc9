/*
 * Asks this machine's apt and npm which hosts they use, for host_add_group(). Trusts the machine's
 * own settings, and never a checkout's.
 */
#pragma once

#include "bridge/egress/decide.h"

int groups_add_apt(struct members *members, struct msg *guest, struct err *err);
int groups_add_npm(struct members *members, struct msg *guest, struct err *err);
