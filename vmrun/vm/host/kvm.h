/* Whether KVM can really run a guest here. */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

/* On a busy host, an emulated guest with two CPUs has been seen to hang at boot. */
#define EMULATED_CPUS 1

/* On failure, the first line of the error is the reason and the second how to mend it. */
int kvm_check(struct err *err);

/*
 * Sets *kvm from "auto", "kvm" or "tcg". "auto" falls back to emulation only on a machine that has
 * no KVM. If the user merely lacks permission, it fails.
 */
int kvm_choose(const char *accel, bool *kvm, struct err *err);
