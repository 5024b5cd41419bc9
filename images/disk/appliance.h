/*
 * Builds the appliance, the small system that libguestfs boots. It has the host's programs, but the
 * image's kernel and modules, since the host's own kernel is often missing or unreadable.
 */
#pragma once

#include "images/disk/workspace.h"

#define APPLIANCE_DIR WORKSPACE "/appliance"

/* Builds APPLIANCE_DIR from the first supermin.d in search_path, a list with colons. */
int appliance_build(const char *search_path, struct err *err);
