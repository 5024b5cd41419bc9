/* A push's or a save's line in the task's event log, which is standard output. */
#pragma once

#include "bridge/git/push.h"

/* {"time", "event": SERVICE, "refs": [{"name": BRANCH, "old", "new"}]}; an absent id is null. */
void event_push(const char *service, const struct push *push);

/* {"time", "event": "SERVICE-refused", "reason"}. The reason is any bytes: it is escaped. */
void event_push_refused(const char *service, const char *reason);
