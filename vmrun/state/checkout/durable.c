#include "vmrun/state/checkout/durable.h"

#include <poll.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define LOCK_RETRY_MS 50
#define LOCK_WAIT_MS (2 * DURABLE_LOCK_STALE_S * 1000)

int durable_packs(const struct checkout *checkout, struct err *err)
{
	return dir_sync_tree(checkout->common_dir, "objects/pack", err);
}

int durable_object(const struct checkout *checkout, const char *id, struct err *err)
{
	AUTO_FREE char *path = xasprintf("objects/%.2s/%s", id, id + 2);

	return dir_sync_tree(checkout->common_dir, path, err);
}

/* Git 2.56 syncs a table before it writes the footer, without which no ref can be read. */
static int sync_reftable(const struct checkout *checkout, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/reftable", checkout->common_dir);
	AUTO(strv_free) struct strv files = { 0 };

	if (dir_list(dir, &files, err) < 0)
		return -1;
	for (size_t i = 0; i < files.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, files.items[i]);

		if (file_sync(path, err) < 0 && err->code != ENOENT)
			return -1;
	}
	return dir_sync(dir, err);
}

/* A repository keeps its refs either in a reftable or in files. */
int durable_refs(const struct checkout *checkout, const char *name, struct err *err)
{
	return sync_reftable(checkout, err) < 0 ? -1
						: dir_sync_tree(checkout->common_dir, name, err);
}

void durable_unlock_ref(const struct checkout *checkout, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s.lock", checkout->common_dir, name);
	int64_t deadline = clock_deadline(LOCK_WAIT_MS);
	struct stat st;

	/* If the lock is renewed, or dated in the future, we give up and git reports it. */
	while (lstat(path, &st) == 0 && clock_left_ms(deadline) > 0) {
		if (time(NULL) - st.st_mtime > DURABLE_LOCK_STALE_S) {
			unlink(path);
			return;
		}
		poll(NULL, 0, LOCK_RETRY_MS);
	}
}
