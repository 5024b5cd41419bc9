/* A scan's checks. Each flags what it finds. An object that a partial clone lacks is no error. */
#pragma once

#include "vmrun/review/triggers/gitconfig.h"
#include "vmrun/review/triggers/scan.h"

/* Matches each change's old and new path against the rules. */
int triggers_check_paths(struct scan *scan, struct err *err);

/* Executables, binaries, submodules, and characters that deceive. */
int triggers_check_content(struct scan *scan, struct err *err);

/* Embedded bare repositories, and names that differ only in case. */
void triggers_check_folders(struct scan *scan);

/* What trigger files and the user's git settings call, and where symlinks lead. */
int triggers_check_references(struct scan *scan, const struct gitconfig *config, struct err *err);

/* Flags a change that a rule covers, unless the rule's check finds its content harmless. */
int triggers_apply_rule(struct scan *scan, const struct change *change, const struct rule *rule,
			const char *reason, struct err *err);
