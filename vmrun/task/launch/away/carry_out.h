/* On the other machine: boots what an order says. It needs no connection to whoever gave it. */
#pragma once

#include "vmrun/task/copy/copy.h"
#include "vmrun/task/launch/away/order.h"

/*
 * The slow part, which stores no task: checks that this machine can do it, and builds the image.
 * copy is that of a new task, and is borrowed.
 */
int carry_out_prepare(struct order *order, const struct copy *copy, struct err *err);

/*
 * The boot. The keys must have been read, unless order->launch.await_keys is set. Afterwards
 * order->launch.control carries the command's session.
 */
int carry_out_launch(struct order *order, struct err *err);

/*
 * Removes the task if its launch was cut short, and waits for one that is still going on. A task
 * whose command has started stays.
 */
int carry_out_abandon(const struct places *places, const char *name, struct err *err);
