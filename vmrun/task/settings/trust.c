#include "vmrun/task/settings/trust.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/record/record.h"
#include "vmrun/state/project/project.h"

#define TRUST_FORMAT 1
#define TRUST_DIR "trust"
#define LOCK_TIMEOUT_MS 10000

static int refuse_kind(const char *path, struct err *err)
{
	err_format(err, 0, "%s is not a regular file", path);
	return err_hint(err, "Put the settings themselves there, not a link to them.");
}

int project_file_read(const char *repo, struct project_file *out, struct err *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	AUTO_FD int fd = -1;
	struct stat st;
	ssize_t len;

	out->dir = xstrdup(repo);
	out->path = xasprintf("%s/" PROJECT_FILE_NAME, repo);
	fd = open(out->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 && errno == ELOOP)
		return refuse_kind(out->path, err);
	if (fd < 0 || fstat(fd, &st) < 0)
		return err_sys(err, "cannot open %s", out->path);
	if (!S_ISREG(st.st_mode))
		return refuse_kind(out->path, err);
	while ((len = fd_read_some(fd, &bytes, PROJECT_FILE_MAX)) > 0)
		if (bytes.len > PROJECT_FILE_MAX)
			return err_set(err, "%s has more than %d bytes", out->path,
				       PROJECT_FILE_MAX);
	if (len < 0)
		return err_sys(err, "cannot read %s", out->path);
	digest_hex(bytes.data, bytes.len, out->sha256, DIGEST_HEX_LEN);
	return doc_parse(out->path, buf_str(&bytes), bytes.len, &out->doc, err);
}

void project_file_free(struct project_file *file)
{
	free(file->dir);
	free(file->path);
	doc_free(&file->doc);
	referenced_files_free(&file->referenced);
	*file = (struct project_file){ 0 };
}

/* The path of the project's approval. The caller frees it. */
static char *record_path(const struct places *places, const char *repo, struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(project_free) struct project project = { 0 };

	if (checkout_open(repo, &checkout, err) < 0)
		return NULL;
	project_for_checkout(places->state, &checkout, &project);
	return xasprintf("%s/" TRUST_DIR "/%s.json", places->state, project.id);
}

static json_t *own_digest(const struct project_file *file)
{
	return json_pack("{ss}", PROJECT_FILE_NAME, file->sha256);
}

/* Paths inside the checkout are stored as relative, so that worktrees share an approval. */
static json_t *referenced_digests(const struct project_file *file)
{
	json_t *digests = json_array();

	for (size_t i = 0; i < file->referenced.len; i++) {
		const struct referenced_file *named = &file->referenced.items[i];
		const char *rest = str_after(named->path, file->dir);
		const char *path = rest && *rest == '/' ? rest + 1 : named->path;

		json_array_append_new(digests, json_pack("{so ss}", "path", record_string(path),
							 "sha256", named->sha256));
	}
	return digests;
}

static bool has_item(const json_t *array, const json_t *item)
{
	for (size_t i = 0; i < json_array_size(array); i++)
		if (json_equal(json_array_get(array, i), item))
			return true;
	return false;
}

static enum trust compare(const json_t *record, struct project_file *file)
{
	json_auto_t *own = own_digest(file);
	json_auto_t *named = referenced_digests(file);
	bool same = json_equal(json_object_get(record, "files"), own);

	for (size_t i = 0; i < file->referenced.len; i++) {
		file->referenced.items[i].approved =
			has_item(json_object_get(record, "named"), json_array_get(named, i));
		same = same && file->referenced.items[i].approved;
	}
	return same ? TRUST_CURRENT : TRUST_CHANGED;
}

int trust_check(const struct places *places, struct project_file *file, enum trust *out,
		struct err *err)
{
	AUTO_FREE char *path = record_path(places, file->dir, err);
	json_auto_t *record = NULL;

	*out = TRUST_NONE;
	if (!path)
		return -1;
	record = record_read(path, TRUST_FORMAT, err);
	if (!record && err->code != ENOENT)
		return err_hint(err, "To start afresh: vmrun trust --revoke");
	if (record)
		*out = compare(record, file);
	return 0;
}

int trust_grant(const struct places *places, const struct project_file *file, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/" TRUST_DIR, places->state);
	AUTO_FREE char *lock_path = xasprintf("%s/lock", dir);
	AUTO_FREE char *path = record_path(places, file->dir, err);
	AUTO(json_decref_ptr)
	json_t *record = json_pack("{so so so}", "checkout", record_string(file->dir), "files",
				   own_digest(file), "named", referenced_digests(file));
	AUTO_FD int lock = -1;

	if (!path || dir_make(dir, 0700, err) < 0)
		return -1;
	lock = file_lock(lock_path, LOCK_EX, LOCK_TIMEOUT_MS, err);
	return lock < 0 ? -1 : record_write(path, TRUST_FORMAT, record, err);
}

int trust_revoke(const struct places *places, const char *repo, struct err *err)
{
	AUTO_FREE char *path = record_path(places, repo, err);
	bool had = path && file_exists(path);

	return !path || dir_remove_synced(path, err) < 0 ? -1 : had;
}
