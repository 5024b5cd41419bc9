/*
 * A task may get a pack only if its base reaches all of that pack. So an import builds on the
 * history of the nearest first-parent ancestor that the store has, and copies the rest: even what
 * the store already holds in a pack with other commits.
 */
#include "vmrun/state/project/import.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/os/file.h"
#include "vmrun/state/project/history_cache.h"
#include "vmrun/state/project/packs.h"
#include "vmrun/state/project/shallow.h"
#include "vmrun/state/project/task_base.h"
#include "vmrun/state/project/transfer.h"

#define IMPORT_LOCK_TIMEOUT_MS (60 * 60 * 1000)

DEFINE_AUTO(FILE, fclose)

struct import {
	const struct project *project;
	const struct import_source *source;
	struct git from;
	char cut[PROJECT_DIGEST_LEN + 1]; /* see history_cache.h */
	struct strv known;                /* the commits whose histories are in the store */
	struct strv ancestors;            /* the base, then each first parent in turn */

	struct strv packs; /* the history of ancestors[reached]; empty if reached is past the end */
	size_t reached;
	size_t absent; /* objects of the base's own tree that neither side has */
};

static void import_free(struct import *import)
{
	git_free(&import->from);
	strv_free(&import->known);
	strv_free(&import->ancestors);
	strv_free(&import->packs);
}

static FILE *open_stream(int fd, const char *mode)
{
	AUTO_FD int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	FILE *stream = copy < 0 || lseek(copy, 0, SEEK_SET) < 0 ? NULL : fdopen(copy, mode);

	if (stream)
		take_fd(&copy);
	return stream;
}

/*
 * Copies from listed to wanted the objects that the packs lack. A line is "ID PATH", or "?ID" if
 * the checkout lacks it.
 */
static int list_missing(struct import *import, int listed, int wanted, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *in_packs = NULL;
	AUTO(fclose_ptr) FILE *in = open_stream(listed, "r");
	AUTO(fclose_ptr) FILE *out = open_stream(wanted, "w");
	AUTO_FREE char *line = NULL;
	size_t cap = 0;

	if (!in || !out)
		return err_sys(err, "cannot open the list of objects");
	if (packs_open_odb(import->project, &import->packs, &in_packs, err) < 0)
		return -1;
	while (getline(&line, &cap, in) > 0) {
		git_oid oid;

		if (git_oid_fromstr(&oid, line + (line[0] == '?')) < 0)
			return err_set(err, "git rev-list printed '%.60s', which is no object",
				       line);
		if (git_odb_exists_ext(in_packs, &oid, GIT_ODB_LOOKUP_NO_REFRESH))
			continue;
		if (line[0] == '?')
			import->absent++;
		else
			fputs(line, out);
	}
	if (ferror(in) || ferror(out) || fflush(out) != 0)
		return err_sys(err, "cannot write the list of objects");
	return 0;
}

/* Adds a pack of what rev-list prints for revs. The packs are then the history of commit. */
static int copy(struct import *import, const char *commit, const char *const *options,
		const char *revs, struct err *err)
{
	const struct project *project = import->project;
	AUTO_FD int listed = transfer_scratch(project, err);
	AUTO_FD int wanted = transfer_scratch(project, err);

	if (listed < 0 || wanted < 0 ||
	    transfer_list(project, &import->from, options, revs, listed, err) < 0 ||
	    list_missing(import, listed, wanted, err) < 0)
		return -1;
	if (transfer_is_empty(wanted))
		return 0;
	if (packs_add(project, &import->from, wanted, PACKS_HISTORY_PREFIX, &import->packs, err) <
	    0)
		return -1;
	return history_cache_write(project, import->cut, commit, &import->packs, err);
}

/* Extends the history up to ancestors[index], unless it has got that far. */
static int copy_up_to(struct import *import, size_t index, struct err *err)
{
	const char *missing =
		import->source->shape->partial ? "--missing=allow-any" : "--missing=error";
	AUTO(buf_free) struct buf revs = { 0 };

	if (index >= import->reached)
		return 0;
	buf_printf(&revs, "%s\n", import->ancestors.items[index]);
	if (import->reached < import->ancestors.len)
		buf_printf(&revs, "^%s\n", import->ancestors.items[import->reached]);
	import->reached = index;
	return copy(import, import->ancestors.items[index], ARGV("--objects", missing), revs.data,
		    err);
}

static int read_ancestors(struct import *import, size_t count, struct err *err)
{
	AUTO_FREE char *limit = xasprintf("--max-count=%zu", count);

	strv_free(&import->ancestors);
	return git_run_lines(&import->from,
			     ARGV("rev-list", "--first-parent", limit, import->source->base, "--"),
			     NULL, &import->ancestors, err);
}

static int compare_ids(const void *id, const void *item)
{
	return strcmp(id, *(char *const *)item);
}

/* Finds the nearest ancestor whose history is cached and can take more packs. */
static void find_start(struct import *import)
{
	const struct strv *known = &import->known;
	size_t packs_max = IMPORT_PACKS_MAX - 1;

	for (import->reached = 0; import->reached < import->ancestors.len; import->reached++) {
		const char *commit = import->ancestors.items[import->reached];

		if (!bsearch(commit, strv_array(known), known->len, sizeof(char *), compare_ids) ||
		    !history_cache_read(import->project, import->cut, commit, &import->packs))
			continue;
		if (import->packs.len <= packs_max)
			return;
		packs_max = IMPORT_PACKS_MAX / 2;
		strv_free(&import->packs);
	}
}

/*
 * Sets *index to the first ancestor that a cached commit also reaches. A pack ends there, since the
 * user's next branch may start from the same commit.
 */
static int find_fork(const struct import *import, size_t *index, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(buf_free) struct buf revs = { 0 };

	if (import->known.len == 0 || import->reached <= 1)
		return 0;
	buf_printf(&revs, "%s\n", import->source->base);
	for (size_t i = 0; i < import->known.len; i++)
		buf_printf(&revs, "^%s\n", import->known.items[i]);
	io.input = revs.data;
	io.input_len = revs.len;
	if (git_run(&import->from,
		    ARGV("rev-list", "--ignore-missing", "--first-parent", "--count", "--stdin"),
		    &io, err) < 0)
		return -1;
	*index = strtoul(buf_str(&io.out), NULL, 10);
	return 0;
}

static int copy_history(struct import *import, struct err *err)
{
	size_t fork = 0;

	if (history_cache_list(import->project, import->cut, &import->known, err) < 0 ||
	    read_ancestors(import, IMPORT_SETTLED_COMMITS + 1, err) < 0)
		return -1;
	find_start(import);
	if (import->reached > IMPORT_SETTLED_COMMITS && import->known.len > 0) {
		if (read_ancestors(import, IMPORT_SEARCH_COMMITS_MAX, err) < 0)
			return -1;
		find_start(import);
	}
	if (find_fork(import, &fork, err) < 0 ||
	    copy_up_to(import, MAX(fork, IMPORT_SETTLED_COMMITS), err) < 0 ||
	    copy_up_to(import, IMPORT_SETTLED_COMMITS, err) < 0 ||
	    copy_up_to(import, fork, err) < 0)
		return -1;
	return copy_up_to(import, 0, err);
}

/* In a partial store a cached history may lack files, which the checkout may have by now. */
static int copy_files(struct import *import, struct err *err)
{
	const char *base = import->source->base;

	if (copy(import, base, ARGV("--objects", "--no-walk", "--missing=print"), base, err) < 0)
		return -1;
	if (import->absent == 0 || import->source->shape->sparse)
		return 0;
	err_format(err, 0, "this partial clone has not downloaded all the files of %.12s", base);
	return err_hint(err, "Check that commit out once, so that git downloads its files.");
}

static int mark_partial(const struct project *project, struct err *err)
{
	AUTO_FD int lock = project_lock(project, err);

	return lock < 0 ? -1 : project_make_partial(project, err);
}

int import_lock(const struct project *project, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/import.lock", project->dir);

	return file_lock(path, LOCK_EX, IMPORT_LOCK_TIMEOUT_MS, err);
}

int import_upgrade_task(const struct project *project, const char *task, struct err *err)
{
	AUTO_FREE char *dir = task_base_dir(project, task);
	AUTO_FD int lock = -1;

	if (!str_eq(dir, project->base_store))
		return 0;
	lock = import_lock(project, err);
	return lock < 0 ? -1 : task_base_upgrade(project, err);
}

int import_base(const struct project *project, const char *task, const struct import_source *source,
		struct err *err)
{
	const struct checkout_shape *shape = source->shape;
	AUTO(import_free) struct import import = { .project = project, .source = source };
	AUTO(strv_free) struct strv boundaries = { 0 };
	AUTO_FD int lock = import_lock(project, err);

	if (lock < 0 || packs_remove_leftovers(project, err) < 0 ||
	    task_base_upgrade(project, err) < 0)
		return -1;
	if (shape->partial && !project_is_partial(project) && mark_partial(project, err) < 0)
		return -1;
	git_for_checkout(source->checkout, &import.from);
	digest_hex(shape->shallow.data, shape->shallow.len, import.cut, PROJECT_DIGEST_LEN);
	if (!history_cache_read(project, import.cut, source->base, &import.packs) &&
	    copy_history(&import, err) < 0)
		return -1;
	if ((project_is_partial(project) && copy_files(&import, err) < 0) ||
	    task_base_add_packs(project, task, &import.packs, err) < 0)
		return -1;
	strv_split(&boundaries, buf_str(&shape->shallow), shape->shallow.len, '\n');
	return shallow_add(project, task, &boundaries, err);
}
