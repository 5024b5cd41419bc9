/* Whether KVM can really run a guest here. */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

/* Emulated on a busy host, a guest with two has been seen to hang at boot, and one with one has
 * not. */
#define EMULATED_CPUS 1

/* On failure, the first line of the error is the reason and the second how to mend it. */
int kvm_check(struct err *err);

/*
 * Settles an accelerator: "auto", "kvm" or "tcg". "auto" comes to emulation only on a machine that
 * has no KVM. On one that merely keeps it from this user, it fails.
 */
int kvm_choose(const char *accel, bool *kvm, struct err *err);
