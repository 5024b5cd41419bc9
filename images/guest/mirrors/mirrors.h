/* Points the guest's package tools at the mirrors that the host's own tools use. */
#pragma once

#include "common/wire/msg.h"

/* Applies the mirrors' fields of a GUEST_NETWORK. The settings are files in dir. */
int mirrors_configure(const char *dir, const char *etc_dir, const struct msg *request,
		      struct err *err);

/* Appends the variables that lead tools to those settings. */
void mirrors_list_variables(const char *dir, struct strv *env);
