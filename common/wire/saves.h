/* The refs that a guest sees on HOST_PORT_GIT_SAVE, besides the agent's branches. */
#pragma once

#include "common/base/str.h"

#define SAVES_LATEST "refs/heads/latest"
#define SAVES_FOLDER "refs/heads/saved/"
#define SAVES_JOURNAL SAVES_FOLDER "journal" /* can only move forward */
#define SAVES_JOURNAL_SUBJECT "vmrun save"   /* of each of its entries */

/* Commits that the host gave, which no guest can change. */
#define SAVES_BASE "refs/heads/base"
#define SAVES_GIVEN_FOLDER "refs/vmrun/"
#define SAVES_START SAVES_GIVEN_FOLDER "start"

#define SAVES_REFS_MAX 2000

/* Whether only a save may change the ref. */
static inline bool saves_has_ref(const char *ref)
{
	return str_eq(ref, SAVES_LATEST) || str_after(ref, SAVES_FOLDER);
}
