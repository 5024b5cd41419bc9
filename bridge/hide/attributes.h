/*
 * Reads from files in the format of .gitattributes which paths git passes through a filter, such as
 * git-crypt, on their way into a commit. No I/O.
 */
#pragma once

#include "bridge/hide/ignore.h"

#define ATTRIBUTES_MACROS_MAX 64

/* What one repository's attributes can name. A zeroed struct has no filter. */
struct filters {
	struct strv drivers; /* those that git's settings define */
	bool any_driver;     /* the settings are not known */
	struct strv macros;  /* those that set one of the drivers */
};

/* False for the drivers that only store large files elsewhere, and so keep nothing secret. */
bool attributes_driver_counts(const char *driver);

static inline bool filters_exist(const struct filters *filters)
{
	return filters->any_driver || filters->drivers.len > 0;
}

/* Learns the macros that a file defines. Returns false if too many set a filter. */
bool attributes_learn_macros(struct filters *filters, struct cursor text);

/* Adds a rule for each line that speaks of the filter: a negated one, if the line sets none. */
void attributes_parse(const struct filters *filters, struct cursor text, struct ignore_list *list);

void filters_free(struct filters *filters);
