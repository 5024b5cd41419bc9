/* The body of a GUEST_HOME_FILES: a message of one of these types for each file. */
#pragma once

#include "common/wire/msg.h"

/* Each has a path from the home folder, a NUL, and the content. */
enum home_entry {
	HOME_FILE = MSG_FIRST_FREE,
	HOME_PROGRAM,
};
