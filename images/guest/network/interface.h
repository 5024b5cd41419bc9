/* The guest's one interface beside loopback: a TUN device, which holds the default routes. */
#pragma once

#include "images/guest/network/names.h"

#define INTERFACE_NAME "vmrun0"

/* The two ends of the link, in one family. */
struct interface_ends {
	struct address guest;
	struct address gateway;
};

struct interface_ends interface_ends_v4(const struct names *names);
struct interface_ends interface_ends_v6(void);

/* Returns the device, which does not block. It reads and writes a struct frame at a time. */
int interface_create(const struct names *names, struct err *err);

/* Returns a non-blocking listener for both families, which loopback does not reach. */
int interface_listen(uint16_t port, struct err *err);
