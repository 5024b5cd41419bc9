#include "vmrun/task/layers/service_start.h"

#include "common/base/alloc.h"
#include "common/wire/guest.h"

/* For the guest to say why, once a service's own time is up. */
#define ANSWER_TIMEOUT_MS (60 * 1000)

static int start_one(struct control *control, const struct service *service, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = GUEST_SERVICE };
	int timeout_ms = (int)MIN(service->timeout_ms, (uint64_t)GUEST_SERVICE_TIMEOUT_MAX_MS);

	msg_add(&request, "name", service->name);
	msg_add(&request, "run", service->run);
	msg_add(&request, "ready", service->ready);
	msg_add_u64(&request, "timeout_ms", timeout_ms);
	return control_call_guest(control, &request, NULL, timeout_ms + ANSWER_TIMEOUT_MS, err);
}

int service_start_all(struct control *control, const struct services *services, struct err *err)
{
	for (size_t i = 0; i < services->len; i++)
		if (start_one(control, &services->items[i], err) < 0)
			return err_wrap(err, "the service %s did not start",
					services->items[i].name);
	return 0;
}
