/* What a task may not see, in the words that bridge/hide/policy.h reads. */
#pragma once

#include "vmrun/store/places.h"
#include "vmrun/store/task.h"

void hiding_words(const struct places *places, const struct task *task, struct strv *words);
