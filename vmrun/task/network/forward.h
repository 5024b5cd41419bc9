/* `vmrun forward`: serves a guest's port on this machine's loopback. Trusts no guest. */
#pragma once

#include "common/os/stream_relay.h"
#include "vmrun/task/client/control.h"

struct forward {
	uint16_t host_port; /* 0 to take any free port */
	uint16_t guest_port;
	struct stream_relay board;
	struct control *control;
	bool complained; /* a failure was printed, and no connection has worked since */
};

/* Takes "[HOSTPORT:]PORT". */
int forward_parse(const char *text, struct forward *out, struct err *err);

/* Listens on 127.0.0.1, and on ::1 if the machine has it. Sets host_port if it was 0. */
int forward_listen(struct forward *forward, struct err *err);

/* Relays connections until the task ends. */
int forward_serve(struct forward *forward, struct control *control, struct err *err);

void forward_close(struct forward *forward);
