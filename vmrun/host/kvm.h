/* Whether KVM can really run a guest here. */
#pragma once

#include "common/base/err.h"

/* On failure, the first line of the error is the reason and the second how to mend it. */
int kvm_check(struct err *err);
