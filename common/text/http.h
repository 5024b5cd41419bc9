/* The values of HTTP fields, as both the proxy and the broker judge them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether it has no control character but tabs, and so cannot end its line. */
bool http_is_text(const char *data, size_t len);

/* Whether a list such as "keep-alive, Upgrade" has that item, in either case. */
bool http_list_has(const char *list, const char *item);
