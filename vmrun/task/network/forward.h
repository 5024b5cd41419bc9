/* A guest's port on this machine's loopback. Trusts nothing that the guest answers. */
#pragma once

#include "common/os/stream_relay.h"
#include "vmrun/task/client/control.h"

struct forward {
	uint16_t host_port; /* 0 for a free one */
	uint16_t guest_port;
	struct stream_relay board;
	struct control *control;
	bool complained; /* since the last connection that went through */
};

/* Takes "[HOSTPORT:]PORT". */
int forward_parse(const char *text, struct forward *out, struct err *err);

/* Listens on 127.0.0.1, and on ::1 if the machine has it. host_port is then the real one. */
int forward_listen(struct forward *forward, struct err *err);

/* Relays connections until the task ends. */
int forward_serve(struct forward *forward, struct control *control, struct err *err);

void forward_close(struct forward *forward);
