/*
 * A pin, refs/pins/VIEW/ID in base.git, says that the store has all the history that a checkout
 * could see from ID. The next import stops there. VIEW stands for the checkout's shallow
 * boundaries, since one that was deepened sees more behind the same commit.
 */
#include "vmrun/project/import.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/digest/digest.h"
#include "common/os/file.h"
#include "vmrun/project/libgit.h"
#include "vmrun/project/packs.h"
#include "vmrun/project/refs.h"
#include "vmrun/project/shallow.h"
#include "vmrun/project/transfer.h"

#define IMPORT_LOCK_TIMEOUT_MS (60 * 60 * 1000)

DEFINE_AUTO(FILE, fclose)

struct import {
	const struct project *project;
	const struct checkout_shape *shape;
	const char *base;
	struct git from;
	char *pin_prefix;
	struct ref_list pins;
	struct ref_list pin_changes;
	size_t absent; /* objects of base's own tree that neither side has */
};

static void import_free(struct import *import)
{
	git_free(&import->from);
	free(import->pin_prefix);
	ref_list_free(&import->pins);
	ref_list_free(&import->pin_changes);
}

static void change_pin(struct import *import, const char *id, const char *target)
{
	AUTO_FREE char *name = xasprintf("%s%s", import->pin_prefix, id);

	if (!ref_list_find(&import->pin_changes, name))
		ref_list_push(&import->pin_changes, name, target);
}

static int list_history(struct import *import, int list, struct err *err)
{
	const char *missing = import->shape->partial ? "--missing=allow-any" : "--missing=error";
	AUTO(buf_free) struct buf revs = { 0 };

	buf_printf(&revs, "%s\n", import->base);
	for (size_t i = 0; i < import->pins.len; i++)
		buf_printf(&revs, "^%s\n", import->pins.items[i].oid);
	change_pin(import, import->base, import->base);
	return transfer_list(import->project, &import->from, ARGV("--objects-edge", missing),
			     revs.data, list, err);
}

/* A pin says nothing of the files in a partial store: the checkout may have gained some since. */
static int list_files(struct import *import, int list, struct err *err)
{
	return transfer_list(import->project, &import->from,
			     ARGV("--objects", "--no-walk", "--missing=print"), import->base, list,
			     err);
}

/* line is "ID PATH", or "?ID" if the checkout lacks it, or "-ID" for a commit where we stopped. */
static int sift_line(struct import *import, git_odb *store, const char *line, FILE *wanted,
		     struct err *err)
{
	git_oid oid;

	if (git_oid_fromstr(&oid, line + (line[0] == '?' || line[0] == '-')) < 0)
		return err_set(err, "git rev-list printed '%.60s', which is no object", line);
	if (line[0] == '-') {
		const char *id = ref_list_find(&import->pins, git_oid_tostr_s(&oid));

		/* The new pin reaches this one, so a line of work needs only one. */
		if (id)
			change_pin(import, id, "");
	} else if (!git_odb_exists_ext(store, &oid, GIT_ODB_LOOKUP_NO_REFRESH)) {
		if (line[0] == '?')
			import->absent++;
		else
			fputs(line, wanted);
	}
	return 0;
}

static FILE *open_stream(int fd, const char *mode)
{
	AUTO_FD int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	FILE *stream = copy < 0 || lseek(copy, 0, SEEK_SET) < 0 ? NULL : fdopen(copy, mode);

	if (stream)
		take_fd(&copy);
	return stream;
}

/* Copies from listed to wanted the objects that the store lacks, so that none is kept twice. */
static int sift(struct import *import, int listed, int wanted, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *store = NULL;
	AUTO(fclose_ptr) FILE *in = open_stream(listed, "r");
	AUTO(fclose_ptr) FILE *out = open_stream(wanted, "w");
	AUTO_FREE char *line = NULL;
	size_t cap = 0;

	if (!in || !out)
		return err_sys(err, "cannot open the list of objects");
	if (libgit_open_objects(import->project->base_store, &store, err) < 0)
		return -1;
	while (getline(&line, &cap, in) > 0)
		if (sift_line(import, store, line, out, err) < 0)
			return -1;
	if (ferror(in) || ferror(out) || fflush(out) != 0)
		return err_sys(err, "cannot write the list of objects");
	return 0;
}

static int list_wanted(struct import *import, int wanted, struct err *err)
{
	AUTO_FD int listed = transfer_scratch(import->project, err);

	if (listed < 0)
		return -1;
	if (!ref_list_find(&import->pins, import->base) && list_history(import, listed, err) < 0)
		return -1;
	if (project_is_partial(import->project) && list_files(import, listed, err) < 0)
		return -1;
	if (sift(import, listed, wanted, err) < 0)
		return -1;
	if (import->absent > 0 && !import->shape->sparse) {
		err_format(err, 0, "this partial clone has not downloaded all the files of %.12s",
			   import->base);
		return err_hint(err,
				"Check that commit out once, so that git downloads its files.");
	}
	return 0;
}

static int copy_objects(struct import *import, struct err *err)
{
	const struct project *project = import->project;
	AUTO_FD int wanted = transfer_scratch(project, err);

	if (wanted < 0 || list_wanted(import, wanted, err) < 0)
		return -1;
	if (!transfer_is_empty(wanted) &&
	    (shallow_expect(project, &import->shape->shallow, err) < 0 ||
	     packs_add(project, &import->from, wanted, err) < 0))
		return -1;
	if (shallow_settle(project, err) < 0)
		return -1;
	return refs_write_at(project->base_store, &import->pin_changes, err);
}

static int note_partial(const struct project *project, struct err *err)
{
	AUTO_FD int lock = project_lock(project, err);

	return lock < 0 ? -1 : project_make_partial(project, err);
}

int import_lock(const struct project *project, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/import.lock", project->dir);

	return file_lock(path, LOCK_EX, IMPORT_LOCK_TIMEOUT_MS, err);
}

int import_base(const struct project *project, const struct checkout *checkout,
		const struct checkout_shape *shape, const char *base, struct err *err)
{
	AUTO(import_free)
	struct import import = { .project = project, .shape = shape, .base = base };
	AUTO_FD int lock = import_lock(project, err);
	char view[PROJECT_DIGEST_LEN + 1];

	if (lock < 0 || packs_tidy(project, err) < 0)
		return -1;
	if (shape->partial && !project_is_partial(project) && note_partial(project, err) < 0)
		return -1;
	git_for_checkout(checkout, &import.from);
	digest_hex(shape->shallow.data, shape->shallow.len, view, PROJECT_DIGEST_LEN);
	import.pin_prefix = xasprintf("refs/pins/%s/", view);
	if (refs_read_at(project->base_store, import.pin_prefix, &import.pins, err) < 0)
		return -1;
	if (ref_list_find(&import.pins, base) && !project_is_partial(project))
		return 0;
	return copy_objects(&import, err);
}
