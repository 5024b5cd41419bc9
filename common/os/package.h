/* Telling the user how to install what is missing, with this machine's own package manager. */
#pragma once

#include "common/base/err.h"

enum package_manager {
	PACKAGE_APT,
	PACKAGE_PACMAN,
	PACKAGE_DNF,
	PACKAGE_UNKNOWN,
};

/* Adds a hint to err, and returns -1. packages are Debian's names, with spaces between them. */
int package_hint(const char *packages, struct err *err);

int package_hint_for(enum package_manager manager, const char *packages, struct err *err);
