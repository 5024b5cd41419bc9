/* Makes the plan for a #cloud-config. Trusts no file. */
#pragma once

#include "cloud-init/config/plan.h"

#define CC_HEADER "#cloud-config"

int cc_read_cloud_config(struct cc_plan *plan, const char *name, const struct buf *data,
			 struct err *err);
