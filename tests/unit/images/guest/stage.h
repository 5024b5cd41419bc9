/*
 * A clone in the folder "guest", saved through the real vmrun-inbox into a project that is made by
 * hand. Everything is under the current folder, even the guest's $HOME and $TMP.
 */
#pragma once

#include "images/guest/save/save.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"

#define PROJECT "state/projects/p"
#define BARE PROJECT "/clone.git"
#define PACKS PROJECT "/objects/t/pack"

struct stage {
	struct saver saver;
	struct save_result result; /* of the last save */
	const char *base;
	int connections;
};

extern struct stage stage;

#define stage_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, stage_leave)
int stage_leave(void **state);

/* Launches the task "t" from the repository "user". If there is none, it gets README and dir/file.
 */
void stage_launch(void);
/* Takes all that is there by now for the image's, as stage_launch() does last. */
void stage_start(void);
/* Sets one limit, as NAME=VALUE, for both guest and host. */
void stage_limit(const char *spec);
/* Gives the host the history of the repository in dir, under refs/vmrun/t/NAME. */
void stage_give(const char *dir, const char *name);

int stage_try_save(void);
/* Asserts that a save succeeds and names the host's latest, which it returns. */
const char *stage_save(void);

/* Runs git in the guest, connected to a service as the remote fd::3. Returns its status. */
int stage_git(const char *service, const char *const *args);

/* Runs a shell script in the guest's clone, and asserts that it succeeds. */
void stage_sh(const char *script);

/* The names below t/saved/, and the paths in a commit, each on a line. */
const char *stage_saved(void);
const char *stage_files(const char *commit);

#define assert_bare(expected, ...) assert_string_equal(test_git(BARE, __VA_ARGS__), expected)
