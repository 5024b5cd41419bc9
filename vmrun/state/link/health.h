/* What a machine says of itself, in its answer to LINK_STATUS. */
#pragma once

#include "vmrun/state/link/survey.h"

struct health {
	const char *accel; /* "kvm", "tcg", or NULL if it has a KVM that the user may not use */
	uint64_t free_memory_bytes;
	uint64_t promised_memory_bytes;
	uint64_t tasks; /* of ours */
	uint64_t running_tasks;
};

/* Reads the answer of the survey's index-th machine, and trusts none of it. */
int health_read(const struct survey *survey, size_t index, struct health *out, struct err *err);
