/* Has a guest start its image's services: a task's guest, or a build's. */
#pragma once

#include "images/store/services.h"
#include "vmrun/task/client/control.h"

/*
 * Starts each once the one before it is ready, and stops at the first that fails. The guest's
 * network must be set up. With no service, it asks nothing of the guest.
 */
int service_start_all(struct control *control, const struct services *services, struct err *err);
