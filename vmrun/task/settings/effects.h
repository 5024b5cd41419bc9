/* What `vmrun trust` says that a value will do: see describe() in struct setting_kind. */
#pragma once

#include "vmrun/task/settings/keys.h"

char *effect_of_agent(const struct setting *value);
char *effect_of_accel(const struct setting *value);
char *effect_of_share(const struct setting *value);
char *effect_of_share_home(const struct setting *value);
char *effect_of_env(const struct setting *value);
char *effect_of_allow(const struct setting *value);
char *effect_of_host_port(const struct setting *value);
