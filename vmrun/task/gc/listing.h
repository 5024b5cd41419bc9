/* The catalog as `vmrun image ls` shows it: named images first, and then the newest. */
#pragma once

#include "vmrun/task/gc/catalog.h"

#define LISTING_COLUMNS 5

/* Appends a heading and a row for each image. */
void listing_cells(const struct catalog *catalog, struct strv *cells);

/* A new array. */
json_t *listing_json(const struct catalog *catalog);
