/* Streams to and from the guest, through the vsock worker. */
#pragma once

#include "common/wire/guest.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* Gets either the guest's MSG_DONE or why none came. The other argument is NULL. */
typedef void guest_answer_fn(struct supervisor *sup, const struct msg *answer,
			     const struct err *failure);

/* Takes over the link to the vsock worker, and starts to wait for the guest. */
void guest_init(struct supervisor *sup, int link);

/* Returns a stream to the guest, good for one request. */
int guest_connect(struct supervisor *sup, struct err *err);

/* Makes one request. on_answer, which may be NULL, is called once unless the VM ends first. */
void guest_call(struct supervisor *sup, const struct msg *request, int timeout_ms,
		guest_answer_fn *on_answer);
