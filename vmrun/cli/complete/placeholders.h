/* Completes the placeholders of a usage line, such as TASK or DIR. */
#pragma once

#include "vmrun/cli/args/command.h"
#include "vmrun/cli/complete/candidates.h"

/*
 * usage is an option's value or an operand, such as "IMAGE|FILE" or "kvm|tcg". call has the command
 * and the operands so far.
 */
void placeholders_offer(struct candidates *candidates, const char *usage,
			const struct invocation *call);
