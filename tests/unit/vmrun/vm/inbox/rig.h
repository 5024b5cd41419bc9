/*
 * A project with the task "t", and a stand-in for its guest: stock git in the folder "guest",
 * joined to the real vmrun-inbox by a socket pair. Everything is under the current folder.
 */
#pragma once

#include "common/base/buf.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "vmrun/vm/inbox/service.h"

/* The remote by which the guest's git reaches its connection. */
#define ORIGIN "fd::3"

struct rig {
	struct project project;
	const char *base;
	struct buf said;   /* by the latest git or raw push */
	struct buf events; /* that the latest connection logged */
};

extern struct rig rig;

#define rig_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, rig_leave)
int rig_leave(void **state);

/* Makes the repository "user", with two commits. */
void rig_make_user(void);
/* Launches task from a checkout, and gives it a clone that borrows from the base store. */
void rig_launch(const char *checkout_dir, const char *task, const char *guest_dir);
/* Both, in the usual way. */
void rig_start(void);

struct connection {
	pid_t inbox;
	pid_t git;
	int stream;
	int events;
	int said;
};

/* Returns once the inbox has begun to list its refs. */
struct connection rig_connect(const char *service, const char *task);
void rig_start_git(struct connection *connection, const char *dir, const char *const *args);
/* Waits for both ends, fills rig.said and rig.events, and returns git's status. */
int rig_finish(struct connection *connection);

/* One whole connection of the task "t". args[0] names the service too. */
int rig_git(const char *const *args);
/* Pushes "OLD NEW REF" lines with an empty pack, which stock git would not. */
void rig_push_raw(const char *const *updates);

#define assert_pushed(...) rig_check_pushed(ARGV("push", ORIGIN, __VA_ARGS__))
/* Asserts that the push fails, tells the guest the reason, is logged, and changes nothing. */
#define assert_refused(reason, ...) rig_check_refused(reason, ARGV("push", ORIGIN, __VA_ARGS__))

void rig_check_pushed(const char *const *args);
void rig_check_refused(const char *reason, const char *const *args);

/* The id of a ref in the bare clone, or "". */
const char *rig_tip(const char *ref);
