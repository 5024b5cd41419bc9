/* The user that runs the tests, in the guest's terms. */
#pragma once

#include "images/guest/system/user.h"

/* It borrows home, and needs no user_free(). */
struct user account_current(const char *home);
