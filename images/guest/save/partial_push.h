/* Delivers what it can of a survey that the host would not take whole. */
#pragma once

#include "images/guest/save/push.h"

#define SALVAGE_REFUSALS_MAX 40 /* pushes that may fail before the rest is given up */

/* Appends to left_out what it could not deliver as it is, and why. */
int salvage(struct delivery *delivery, struct strv *left_out, struct err *err);
