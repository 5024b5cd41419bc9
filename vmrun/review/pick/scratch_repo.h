/*
 * Where a pick's trees are built: a repository in memory that can read the objects of the bare
 * clone and of the checkout. It writes to neither, and has no settings or attributes.
 */
#pragma once

#include "vmrun/review/reader/reader.h"

DEFINE_AUTO(git_index, git_index_free)

struct bench {
	git_repository *repo;
	git_odb *objects;
	git_odb *checkout_objects;
	git_oid base_tree; /* the empty tree if the draft has no base */
};

/* Takes the reading's checkout_objects over. The caller frees out even on failure. */
int bench_open(const struct reading *reading, struct bench *out, struct err *err);

/* Another repository on the same objects, which takes its attributes from index alone. */
int bench_view(const struct bench *bench, git_index *index, git_repository **out, struct err *err);

void bench_free(struct bench *bench);
