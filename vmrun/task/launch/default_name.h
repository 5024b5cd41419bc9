/* Names for tasks that the user did not name. */
#pragma once

/* The checkout's own name and a few random digits, as in "my-app-3f9a". The caller frees it. */
char *default_name_for(const char *checkout_dir);
