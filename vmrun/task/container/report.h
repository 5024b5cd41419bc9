/*
 * What the build of a container tells the host, as a message's fields. Trusts none of it.
 *   env...      NAME=VALUE, for every command
 *   ignored...  each key that has no effect, mostly since it would act on the host
 *   input...    each file or folder of the commit that the build read
 *   listed...   each folder whose names it read
 *   hook...     each of the commands for a container's creation that it has
 *   service     1 if a boot has something to start
 */
#pragma once

#include "common/text/units.h"
#include "common/wire/msg.h"
#include "images/store/manifest.h"

#define CONTAINER_TOOLS "/opt/vmrun/container"

#define CONTAINER_ENV_BYTES_MAX (64 * KIB)
#define CONTAINER_INPUTS_MAX 10000
#define CONTAINER_IGNORED_MAX 256
#define CONTAINER_IGNORED_BYTES_MAX 100
#define CONTAINER_START_TIMEOUT_MS (10 * 60 * 1000)

/* Fills in the variables, the services and `container` of a layer's record. */
int container_report_read(const struct msg *report, struct manifest *manifest, struct err *err);
