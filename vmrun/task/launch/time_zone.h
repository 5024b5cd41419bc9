/* The host's time zone, which a new task takes. */
#pragma once

/*
 * Its name, such as Europe/Paris, going by TZ or else /etc/localtime. NULL if it is UTC, or has no
 * name. The caller frees it.
 */
char *time_zone_of_host(void);
