/* What a user can ask of a new task, checked and with its defaults. */
#pragma once

#include "images/store/image.h"
#include "vmrun/cli/command.h"
#include "vmrun/store/task.h"

/* Fills in what the options of `run` say, as far as that needs no checkout and no image. */
int settings_read(const struct invocation *call, struct task *task, struct err *err);

/* Settles task->kvm from "auto", "kvm" or "tcg". Warns if "auto" comes to emulation. */
int settings_choose_accel(const char *accel, struct task *task, struct err *err);

int settings_use_image(const struct image *image, struct task *task, struct err *err);
