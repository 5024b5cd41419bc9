/* Carries the tools' connections to the host's broker, which adds each mirror's login. */
#pragma once

#include "common/wire/msg.h"

/*
 * Makes sure that each mirror_port of a GUEST_NETWORK leads to the broker. The processes that serve
 * them stay in init's session, so quiesce() spares them. The caller holds a lock on dir.
 */
int mirror_relay_start(const char *dir, const struct msg *request, struct err *err);
