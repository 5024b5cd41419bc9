/* The user's own files for each guest's home folder. */
#pragma once

#include "common/wire/msg.h"
#include "images/recipe/recipe.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

#define HOME_FOLDER "home" /* in places.config */
#define HOME_BYTES_MAX (MSG_BODY_MAX)
#define HOME_NAMES_MAX 5000
#define HOME_DEPTH_MAX 32

/*
 * Makes a GUEST_HOME_FILES of the folder, and says what it left out. The body stays empty if there
 * is nothing to send. Of the task it needs only what hiding does. preset is the agent's recipe,
 * with whose files the user's are merged.
 */
int home_pack(const struct places *places, const struct task *task, const struct recipe *preset,
	      struct msg *out, struct err *err);
