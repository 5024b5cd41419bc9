/* Two machines in one scratch folder, "here" and "there", joined by a socket that is watched. */
#pragma once

#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/copy/copy.h"

/* The folder that has all that the other machine has stored. */
#define THERE "there"
#define THERE_COPIES THERE "/state-copies"

/* A task on one machine. */
struct side {
	struct places places;
	struct checkout checkout;
	struct task task;
	struct seed seed;
};

struct rig {
	/* For the next launch. */
	const char *base;
	const char *from;
	bool dirty;
	const char *const *shares; /* folders, besides the checkout */
	const char *const *hide;
	const char *const *unhide;
	const char *const *limits;
	size_t cut_after; /* the link breaks once it has carried so many bytes there; 0 for never */

	/* Of the last. */
	struct side here;
	struct side there;
	struct copy copy;
	size_t bytes_sent;
	size_t round_trips;
};

/* clang-format off */
#define RIG_INIT { .copy = COPY_INIT }
/* clang-format on */

/* Runs a script that must succeed. */
void sh(const char *script);

/* Seeds a task here. */
void rig_prepare(struct rig *rig, const char *checkout);

/* Returns as copy_plan_make() does. */
struct copy_plan *rig_plan(const struct rig *rig);

/* Sends the plan into rig->copy. Returns -1, with the sender's error, if either end fails. */
int rig_carry(struct rig *rig, struct copy_plan *plan);

/* Records and seeds a task on rig->copy, and makes "shares" a symlink to the copy's shares. */
void rig_settle(struct rig *rig);

/* All of these. Asserts that the guest would be told the same there as here. */
void rig_launch(struct rig *rig, const char *checkout);

void rig_free(struct rig *rig);
