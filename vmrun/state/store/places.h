/* Where vmrun keeps things, by the XDG base directory rules. */
#pragma once

#include "common/base/err.h"

/* In places.config. */
#define PLACES_SETTINGS_FILE "config.yaml"

/*
 * Each VM's own files are in a tmpfs that covers this folder, in its supervisor's mount namespace.
 * The folder is always there, never holds anything that a user would share, and is better out of
 * reach: it has the host's terminals.
 */
#define PLACES_VM_FILES "/dev/pts"

/* In the state folder of a Slurm job, until its launch is over. */
#define PLACES_ORDER_FILE "order"

struct places {
	char *config; /* the user's settings */
	char *state;  /* tasks and projects */
	char *data;   /* images, and what libvirt has learnt about QEMU */

	/* Only if state is a Slurm job's, on a file system that nodes share: its client's own. */
	char *client_state;
};

/* Works out the paths, and creates no folder. */
int places_find(struct places *out, struct err *err);

/* What places.state would be without XDG_STATE_HOME, or NULL. The caller frees it. */
char *places_default_state(void);

/* The folder of the VMs that stand by. The caller frees it. */
char *places_standby(const struct places *places);

/* Replaces *to. */
void places_copy(struct places *to, const struct places *from);

void places_free(struct places *places);
