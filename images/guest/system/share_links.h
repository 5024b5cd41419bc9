/* Symlinks that put shares where they are on the host, as seen from the clone: ../lib, say. */
#pragma once

#include "common/wire/msg.h"

#define SHARE_LINKS_MAX 1024

/*
 * Makes the links that a request lists, and removes the earlier ones that it does not. The file
 * record remembers them. What is in a link's way stays, and a link that cannot be made is left out:
 * its share is still in /shares.
 */
void share_links_update(const struct msg *request, const char *record);

/* Whether path is such a link, and so no work of the task's. */
bool share_links_include(const char *path);
