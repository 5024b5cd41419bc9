/* Finds the changed files that a manifest or a tool's settings point to, as a file or a module. */
#pragma once

#include "vmrun/review/triggers/called_files.h"

/* document is the caller's text, parsed. It is NULL for plain text, or if that failed. */
void loaded_files_flag(struct calls *calls, const struct caller *caller, json_t *document);
