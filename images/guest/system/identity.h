/* The files in /etc that an installer writes, and that an image made for containers lacks. */
#pragma once

#include "common/base/err.h"

/* Writes those of machine-id, mtab and default/locale that are missing. */
int identity_complete(const char *etc_dir, struct err *err);

/* Empties machine-id, so that each task that boots from this disk makes its own. */
void identity_forget_machine(const char *etc_dir);

/* Makes zone, such as Europe/Paris, the local one, unless the image lacks it or has chosen one. */
int identity_set_time_zone(const char *etc_dir, const char *zones_dir, const char *zone,
			   struct err *err);
