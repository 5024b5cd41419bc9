/*
 * Parses .gitattributes, to learn which paths git passes through a filter, such as git-crypt. Such
 * a file is hidden, since only its committed form is meant for others. No I/O.
 */
#pragma once

#include "bridge/hide/ignore.h"

#define ATTRIBUTES_MACROS_MAX 64

/* The filter drivers that one repository's attributes can name. A zeroed struct has none. */
struct filters {
	struct strv drivers; /* defined in git's settings */
	bool any_driver;     /* the settings could not be read, so every name counts */
	struct strv macros;  /* attribute macros that set one of the drivers */
};

/* False for the drivers that only store large files elsewhere, and so keep nothing secret. */
bool attributes_driver_counts(const char *driver);

static inline bool filters_exist(const struct filters *filters)
{
	return filters->any_driver || filters->drivers.len > 0;
}

/* Learns the macros that a file defines. Returns false if too many set a filter. */
bool attributes_learn_macros(struct filters *filters, struct cursor text);

/* Adds a rule for each line that sets the filter attribute, and a negated rule if it unsets it. */
void attributes_parse(const struct filters *filters, struct cursor text, struct ignore_list *list);

void filters_free(struct filters *filters);
