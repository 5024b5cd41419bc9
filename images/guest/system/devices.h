/* What udev would do for /dev. The kernel itself adds the nodes of the drivers that are loaded. */
#pragma once

#include "common/base/err.h"

int devices_create(struct err *err);
