/* Puts the user's own files in the home folder, beside what the image and the clone put there. */
#pragma once

#include "common/wire/msg.h"

/* request is a GUEST_HOME_FILES. */
int home_install(const struct msg *request, const char *home, struct err *err);
