/* What a task may not see, in the words that bridge/hide/policy.h reads. */
#pragma once

#include "bridge/hide/judge.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

void hiding_words(const struct places *places, const struct task *task, struct strv *words);

/* A word for JSON, and a phrase for the user. */
const char *hiding_reason_name(enum hide_reason reason);
const char *hiding_reason_why(enum hide_reason reason);
