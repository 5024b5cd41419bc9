/*
 * The small system that libguestfs boots: the host's programs, on the image's kernel and modules.
 * The host's own kernel is often missing or unreadable.
 */
#pragma once

#include "images/disk/workspace.h"

#define APPLIANCE_DIR WORKSPACE "/appliance"

/* Builds APPLIANCE_DIR from the first supermin.d in search_path, a list with colons. */
int appliance_build(const char *search_path, struct err *err);
