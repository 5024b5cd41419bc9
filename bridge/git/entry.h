/* Which names a guest's tree may give its entries. */
#pragma once

#include <stdbool.h>

/*
 * False for a name that is empty, has a slash, or is "." or "..", and for any that Linux, macOS or
 * Windows would take for ".git".
 */
bool entry_name_is_safe(const char *name);
