/*
 * A VM's kind: all that its supervisor and workers fix when they start, and that a task therefore
 * cannot give them later. A standby VM serves only a task of its own kind.
 */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

#define KIND_LEN 24

struct kind {
	char text[KIND_LEN + 1]; /* a hash, in hex */
};

/* Fills a zeroed *out with a VM that could stand by for task, and has nothing else of it. */
void kind_describe_vm(const struct task *task, struct vm *out);

/* The kind of VM that this process would boot for task now. */
int kind_of(const struct places *places, const struct task *task, struct kind *out,
	    struct err *err);
