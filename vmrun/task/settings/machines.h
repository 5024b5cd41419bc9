/* The `machines` setting: names for the places where `run --on` can put a task. */
#pragma once

#include "common/yaml/doc.h"

#define MACHINES_MAX 256 /* names, and ssh destinations under one name */

#define MACHINES_OPTION_MAX 255 /* bytes, of a partition's name and the like */
/* A job is told to save up to three minutes before its end. */
#define MACHINES_TIME_MIN_MS (5 * 60 * 1000)

struct machine {
	char *name;
	struct strv ssh; /* destinations; a launch takes the one with most room */

	/* A Slurm cluster has one destination: its login node. */
	bool is_slurm;
	struct strv job_options; /* for sbatch */
	uint64_t job_time_ms;    /* or 0 */
};

struct machines {
	struct machine *items;
	size_t len;
};

int machines_read(const struct node *node, struct machines *machines, struct err *err);

/* NULL if the settings have no such name. */
const struct machine *machines_find(const struct machines *machines, const char *name);

void machines_free(struct machines *machines);
