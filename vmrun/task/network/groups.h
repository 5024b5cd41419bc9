/* The two cases of host_add_group(). Trusts the machine's own settings, and never a checkout's. */
#pragma once

#include "common/wire/msg.h"

int groups_add_apt(struct msg *policy, struct msg *guest, struct err *err);
int groups_add_npm(struct msg *policy, struct msg *guest, struct err *err);
