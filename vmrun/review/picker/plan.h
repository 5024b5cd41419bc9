/* Choices that a script makes: from a plan, or by taking everything. */
#pragma once

#include "vmrun/review/pick/pick.h"

/*
 * Reads a YAML plan from path, or from standard input for "-", into a pick with no choices. With
 * --onto a change may land in a renamed file, so the plan may then accept paths that the draft
 * lacks.
 */
int plan_read(struct pick *pick, const char *path, bool has_onto, struct err *err);

/* Puts every item in one commit. */
int plan_take_all(struct pick *pick, const char *message, struct err *err);
