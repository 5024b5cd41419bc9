/* What a pick prints on standard output: a draft's items, and what became of them. */
#pragma once

#include "vmrun/review/pick/publish.h"

/* As JSON it includes each hunk's parts, and leaves the hunks split. */
void print_items(struct pick *pick, bool as_json);

/* made and submodules come from publish_commits(). Undecided items count as skipped. */
void print_pick_result(const struct pick *pick, const struct target *target,
		       const struct ref_list *made, const struct ref_list *submodules,
		       bool as_json);
