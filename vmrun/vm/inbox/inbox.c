#include "vmrun/vm/inbox/inbox.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "bridge/git/protocol.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "vmrun/state/project/task_base.h"

#define SHALLOW_FILE_MAX (16 << 20)

static int make_folders(const struct inbox *inbox, struct err *err)
{
	for (const char *const *name = ARGV("refs", "objects", "objects/info", "objects/pack");
	     *name; name++) {
		AUTO_FREE char *path = xasprintf("%s/%s", inbox->dir, *name);

		if (mkdir(path, 0700) < 0)
			return err_sys(err, "cannot create %s", path);
	}
	return 0;
}

static int put(const struct inbox *inbox, const char *name, const char *content, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", inbox->dir, name);

	return file_write(path, content, strlen(content), 0600, err);
}

/* Needs no lock: a ref's objects are stored before it, and a push checks old ids again later. */
static int put_refs(const struct inbox *inbox, const struct client *client, struct err *err)
{
	AUTO(ref_list_free) struct ref_list refs = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	if (client_read_refs(client, &refs, err) < 0 || client_sync_refs(client, err) < 0 ||
	    client_add_offered_refs(client, &refs, err) < 0)
		return -1;
	for (size_t i = 0; i < refs.len; i++)
		buf_printf(&text, "%s %s\n", refs.items[i].oid, refs.items[i].name);
	return put(inbox, "packed-refs", buf_str(&text), err);
}

static int put_shallow(const struct inbox *inbox, const struct client *client, struct err *err)
{
	AUTO_FREE char *base = task_base_dir(client->project, client->task);
	AUTO_FREE char *path = xasprintf("%s/shallow", base);
	AUTO(buf_free) struct buf text = { 0 };

	if (file_read(path, SHALLOW_FILE_MAX, &text, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	return put(inbox, "shallow", buf_str(&text), err);
}

/* git receives into a new folder under objects/, so inbox_was_written() sees a newer date. */
static int backdate_objects(const struct inbox *inbox, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/objects", inbox->dir);
	const struct timespec epoch[2] = { 0 };

	if (utimensat(AT_FDCWD, path, epoch, 0) < 0)
		return err_sys(err, "cannot set the date of %s", path);
	return 0;
}

bool inbox_was_written(const struct inbox *inbox)
{
	AUTO_FREE char *path = xasprintf("%s/objects", inbox->dir);
	struct stat st;

	return lstat(path, &st) < 0 || st.st_mtime != 0;
}

int inbox_create(const struct client *client, const char *scratch_dir, struct inbox *out,
		 struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/inbox-XXXXXX", scratch_dir);

	if (!mkdtemp(dir))
		return err_sys(err, "cannot create an inbox in %s", scratch_dir);
	out->dir = take_ptr(&dir);
	if (make_folders(out, err) < 0 || put(out, "HEAD", "ref: refs/heads/base\n", err) < 0 ||
	    put(out, "config", "[core]\n\tbare = true\n", err) < 0 ||
	    put(out, "objects/info/alternates",
		GIT_WORKER_BASE_OBJECTS "\n" GIT_WORKER_TASK_OBJECTS "\n", err) < 0 ||
	    put_refs(out, client, err) < 0 || put_shallow(out, client, err) < 0)
		return -1;
	return backdate_objects(out, err);
}

void inbox_remove(struct inbox *inbox)
{
	AUTO_FREE char *dir = take_ptr(&inbox->dir);
	struct err err;

	if (dir && dir_remove(dir, &err) < 0)
		say("%s", err.text);
}
