/* A pick of the draft in "guest", bound for a branch of the checkout. */
#pragma once

#include "tests/unit/support/draft.h"
#include "vmrun/review/pick/publish.h"

struct rig {
	struct test_task task;
	struct pick pick;
	struct target target; /* the branch is "picked" unless a test changes it */
	struct ref_list made;
	struct ref_list submodules;
};

/* Makes "checkout" with one commit of these paths and contents, and starts the task there. */
void rig_start(struct rig *rig, const char *const *files);

/* Commits all that is in the working tree of dir. */
void rig_commit(const char *dir);

/* Saves the guest's files, then calls rig_reload(). */
void rig_load(struct rig *rig);
/* Loads the draft afresh, with nothing chosen. Commit N has the message "Commit N". */
void rig_reload(struct rig *rig);

/* The index of the first item of this kind in a file. */
size_t rig_find(const struct rig *rig, const char *path, enum item_kind kind);
void rig_choose(struct rig *rig, const char *path, enum item_kind kind, int choice);
void rig_choose_all(struct rig *rig, int choice);
int rig_edit(struct rig *rig, size_t index, const char *text);

/* Works the commits out, and makes none. */
int rig_rehearse(const struct rig *rig);

/* Deletes the branch that the last call made, and publishes. */
int rig_publish(struct rig *rig);

/* Names the published commits "earlier", and loads a pick onto them. */
void rig_continue(struct rig *rig);

void rig_free(struct rig *rig);

/* Asserts that "REV:PATH" in the checkout has exactly these bytes. */
void assert_blob(const struct rig *rig, const char *name, const char *content);

/* The lines "PREFIX1" to "PREFIX30", with one of them replaced unless text is NULL. */
void write_numbered(const char *path, const char *prefix, int line, const char *text);

void write_script(const char *path, const char *body);
