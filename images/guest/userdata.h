/* Joins the steps in cloud-init/ to this guest: its variables, certificates and host name. */
#pragma once

#include "cloud-init/steps/target.h"

/* Shorter than the host's own limit, so that the error can name the step that was running. */
#define USERDATA_FIRST_BOOT_MS (55 * 60 * 1000)
#define USERDATA_LATER_BOOT_MS (5 * 60 * 1000)

/* The guest, as the steps see it. root is "", except in tests. timeout_ms counts from now. */
struct target userdata_target(const char *root, int timeout_ms);

/* Appends the variables of user-data's commands, less those of the project's environment. */
void userdata_image_variables(const struct target *target, struct strv *env);
