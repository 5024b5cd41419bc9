/* Narrows the broker's sandbox once it knows its upstreams. */
#pragma once

#include "bridge/broker/setup.h"

/* Leaves it TCP only to the ports of its upstreams, of the host's proxy and of DNS. */
int ports_limit(const struct setup *setup, struct err *err);
