#include "vmrun/vm/inbox/merge.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "vmrun/vm/inbox/pack.h"
#include "vmrun/vm/inbox/worker.h"

struct candidate {
	const char *name; /* pack-HASH.pack */
	uint64_t bytes;
};

static char *index_path(const char *dir, const char *name)
{
	return xasprintf("%s/%.*s.idx", dir, (int)strcspn(name, "."), name);
}

static int by_size(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return (x->bytes > y->bytes) - (x->bytes < y->bytes);
}

/*
 * Chooses the packs to merge. A pack larger than all smaller packs together is left out, so that
 * few bytes are copied often. Also unlinks old packs that have no index.
 */
static void choose(const char *dir, const struct strv *files, struct strv *chosen)
{
	AUTO_FREE struct candidate *packs = xcalloc(files->len + 1, sizeof(*packs));
	uint64_t total = 0;
	size_t count = 0;

	for (size_t i = 0; i < files->len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, files->items[i]);
		AUTO_FREE char *index = index_path(dir, files->items[i]);
		struct stat st;

		if (!str_ends_with(path, ".pack") || stat(path, &st) < 0)
			continue;
		if (file_exists(index)) {
			packs[count++] = (struct candidate){ files->items[i], st.st_size };
			total += st.st_size;
		} else if (time(NULL) - st.st_ctime > MERGE_DEBRIS_AGE_S) {
			unlink(path);
		}
	}
	if (count <= MERGE_ABOVE_PACKS)
		return;
	qsort(packs, count, sizeof(*packs), by_size);
	while (count > MERGE_ABOVE_PACKS / 2 && 2 * packs[count - 1].bytes > total)
		total -= packs[--count].bytes;
	for (size_t i = 0; i < count; i++)
		strv_push(chosen, packs[i].name);
}

static int run_worker(const struct client *client, const struct inbox *inbox,
		      const struct strv *chosen, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(buf_free) struct buf names = { 0 };
	struct spawn worker = { .clear_env = true };

	if (worker_command(client, inbox, "pack-objects", &argv, &env, err) < 0)
		return -1;
	worker.argv = strv_array(&argv);
	worker.env = strv_array(&env);
	for (size_t i = 0; i < chosen->len; i++)
		buf_printf(&names, "%s\n", chosen->items[i]);
	io.input = names.data;
	io.input_len = names.len;
	return spawn_check(&worker, &io, err);
}

static int replace(const struct project *project, struct pack *merged, const char *dir,
		   const struct strv *chosen, struct err *err)
{
	AUTO_FD int lock = -1;

	if (merged->len == 0)
		return err_set(err, "git wrote no pack");
	lock = project_lock(project, err);
	if (lock < 0 || pack_place(merged, err) < 0)
		return -1;
	for (size_t i = 0; i < chosen->len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, chosen->items[i]);
		AUTO_FREE char *index = index_path(dir, chosen->items[i]);

		/* After a merge that was killed, the new pack may be identical to an old one. */
		if (!str_eq(path, merged->files[0].path) &&
		    (dir_remove(index, err) < 0 || dir_remove(path, err) < 0))
			return -1;
	}
	return 0;
}

int merge_packs(const struct client *client, const char *scratch_dir, struct err *err)
{
	AUTO_FREE char *objects = project_task_objects(client->project, client->task);
	AUTO_FREE char *dir = xasprintf("%s/pack", objects);
	AUTO_FD int merging = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(strv_free) struct strv files = { 0 };
	AUTO(strv_free) struct strv chosen = { 0 };
	AUTO(inbox_remove) struct inbox inbox = { 0 };
	AUTO(pack_free) struct pack merged = { 0 };
	AUTO_FD int lock = -1;

	if (merging < 0 || flock(merging, LOCK_EX | LOCK_NB) < 0)
		return 0;
	if (dir_list(dir, &files, err) < 0)
		return -1;
	if (files.len <= (size_t)2 * MERGE_ABOVE_PACKS)
		return 0;
	/* Under the lock, no pack is half placed. */
	lock = project_lock(client->project, err);
	if (lock < 0)
		return -1;
	choose(dir, &files, &chosen);
	close_fd(&lock);
	if (chosen.len == 0)
		return 0;
	if (inbox_create(client, scratch_dir, &inbox, err) < 0 ||
	    run_worker(client, &inbox, &chosen, err) < 0 ||
	    pack_take(inbox.dir, objects, &merged, err) < 0)
		return -1;
	return replace(client->project, &merged, dir, &chosen, err);
}
