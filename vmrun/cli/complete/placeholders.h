/* What can stand for the placeholders of a usage line, such as TASK or DIR. */
#pragma once

#include "vmrun/cli/args/command.h"
#include "vmrun/cli/complete/candidates.h"

/*
 * Offers what suits usage, which is an option's value or one operand: "IMAGE|FILE", "kvm|tcg".
 * call has the command and the operands so far.
 */
void placeholders_offer(struct candidates *candidates, const char *usage,
			const struct invocation *call);
