/*
 * The way from the guest to vmrun-broker. The launcher gives that worker the keys itself, so they
 * are never in this process; nor could we start another, so the task ends if it dies.
 */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

/* Starts the worker, and returns its link, which stays ours, for the launcher to borrow. */
int broker_start(struct supervisor *sup, struct err *err);

/* Takes the link back, if there is one. Until then, every stream is closed. */
void broker_take_link_back(struct supervisor *sup);

/* Takes over stream. index is the guest's word. */
void broker_serve(struct supervisor *sup, uint64_t index, int stream);
