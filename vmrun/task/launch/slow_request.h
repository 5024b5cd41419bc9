/* A request that a guest may take minutes over, such as its clone or its user-data. */
#pragma once

#include "vmrun/task/client/control.h"

/* control_call_guest(). After a few seconds, a terminal shows which phase it waits for. */
int slow_request_call(struct control *control, const struct msg *request, struct msg *reply,
		      int timeout_ms, const char *phase, struct err *err);
