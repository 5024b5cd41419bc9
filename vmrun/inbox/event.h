/* A push's line in the task's event log, which is standard output. */
#pragma once

#include "bridge/git/push.h"

/* {"time", "event": "push", "refs": [{"name": BRANCH, "old", "new"}]}; an absent id is null. */
void event_push(const struct push *push);

/* {"time", "event": "push-refused", "reason"}. The reason may be any bytes: it is escaped. */
void event_push_refused(const char *reason);
