/* Names a full disk on the other machine, whatever request or task has run into it. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/places.h"

/* A disk with less than this left counts as full. */
#define FULL_DISK_BYTES (16 << 20)

/* There: if a full disk is why a request failed, says so in err, with the next step. */
void full_disk_explain(const struct places *places, struct err *err);

/* There: notes in an answer whether the disk is full. */
void full_disk_describe(const struct places *places, struct msg *answer);

/* Here: warns if the answer says so, once for each machine. */
void full_disk_warn(const char *machine, const struct msg *answer);
