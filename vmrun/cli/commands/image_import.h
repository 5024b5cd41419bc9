/* `vmrun image import`, which the program vmrun-import carries out. */
#pragma once

#include "vmrun/cli/args/command.h"

/* Becomes that program, and so returns only if it fails. */
int image_import(const struct invocation *call, bool kvm, struct err *err);
