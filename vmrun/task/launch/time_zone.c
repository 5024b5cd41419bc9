#include "vmrun/task/launch/time_zone.h"

#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

#define ZONES_FOLDER "/zoneinfo/"

/* The file that the C library would read. */
static char *find_rules(void)
{
	const char *zone = getenv("TZ") ?: "/etc/localtime";

	zone += *zone == ':';
	if (*zone == '/')
		return xstrdup(zone);
	return xasprintf("%s/%s", getenv("TZDIR") ?: "/usr/share/zoneinfo", zone);
}

char *time_zone_of_host(void)
{
	AUTO_FREE char *rules = find_rules();
	/* This also turns an old name, such as US/Eastern, into one that every image has. */
	AUTO_FREE char *real = realpath(rules, NULL);
	const char *folder = real ? strstr(real, ZONES_FOLDER) : NULL;

	if (!folder || str_ends_with(real, "/UTC"))
		return NULL;
	return xstrdup(folder + strlen(ZONES_FOLDER));
}
