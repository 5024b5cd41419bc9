#include "images/import/blobs.h"

#include <nettle/base16.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/os/file.h"
#include "images/import/limits.h"

#define DIGEST_PREFIX "sha256:"

static int copy_member(struct archive *tar, struct blob *blob, struct err *err)
{
	uint8_t digest[SHA256_DIGEST_SIZE];
	uint8_t data[TAR_CHUNK_BYTES];
	struct sha256_ctx hash;
	ssize_t len;

	sha256_init(&hash);
	while ((len = tar_read(tar, data, sizeof(data), err)) > 0) {
		if (fd_write_all(blob->span.fd, data, len) < 0)
			return err_sys(err, "cannot keep a copy of the layers");
		sha256_update(&hash, len, data);
		blob->span.len += len;
	}
	digest_finish(&hash, digest);
	base16_encode_update(stpcpy(blob->digest, DIGEST_PREFIX), sizeof(digest), digest);
	return len < 0 ? -1 : 0;
}

/* docker and skopeo link ID/layer.tar to "../" and a name, when two members are the same. */
static char *link_target(struct archive_entry *entry)
{
	const char *target = archive_entry_hardlink(entry) ?: archive_entry_symlink(entry);

	return target ? xstrdup(tar_plain_name(str_after(target, "../") ?: target)) : NULL;
}

int blobs_load(struct span archive, int spool, struct blobs *out, struct err *err)
{
	AUTO(archive_free_ptr) struct archive *tar = tar_open(archive, err);
	struct archive_entry *entry;
	uint64_t offset = 0;
	int found = -1;

	*out = (struct blobs){ .items = xcalloc(IMPORT_BLOBS_MAX, sizeof(*out->items)) };
	while (tar && (found = tar_next(tar, &entry, err)) > 0) {
		struct blob *blob;

		if (out->len == IMPORT_BLOBS_MAX ||
		    offset + archive_entry_size(entry) > IMPORT_BYTES_MAX)
			return err_set(err, "the archive has more than %d members, or %s",
				       IMPORT_BLOBS_MAX, units_size(IMPORT_BYTES_MAX).text);
		blob = &out->items[out->len++];
		blob->name = xstrdup(tar_plain_name(archive_entry_pathname(entry)));
		blob->link = link_target(entry);
		blob->span = (struct span){ .fd = spool, .offset = offset };
		if (copy_member(tar, blob, err) < 0)
			return -1;
		offset += blob->span.len;
	}
	return found;
}

/* As when it is unpacked, the last member of a name counts. */
static const struct blob *find(const struct blobs *blobs, const char *name)
{
	for (size_t i = blobs->len; i > 0; i--)
		if (str_eq(blobs->items[i - 1].name, name))
			return &blobs->items[i - 1];
	return NULL;
}

const struct blob *blobs_find(const struct blobs *blobs, const char *name, struct err *err)
{
	const char *promised = str_after(tar_plain_name(name), "blobs/sha256/");
	const struct blob *blob = find(blobs, tar_plain_name(name));

	for (int i = 0; blob && blob->link && i < IMPORT_SYMLINKS_MAX; i++)
		blob = find(blobs, blob->link);
	if (!blob || blob->link) {
		err_format(err, ENOENT, "the archive lacks '%.200s'", name);
		return NULL;
	}
	if (promised && !str_eq(promised, blob->digest + strlen(DIGEST_PREFIX))) {
		err_set(err, "the archive is damaged: '%.200s' does not match its digest", name);
		return NULL;
	}
	return blob;
}

json_t *blobs_json(const struct blobs *blobs, const char *name, struct err *err)
{
	const struct blob *blob = blobs_find(blobs, name, err);
	AUTO_FREE char *text = NULL;
	json_error_t error;
	json_t *value;

	if (!blob)
		return NULL;
	if (blob->span.len > IMPORT_TEXT_MAX) {
		err_set(err, "'%.200s' is larger than %s", name, units_size(IMPORT_TEXT_MAX).text);
		return NULL;
	}
	text = xcalloc(blob->span.len + 1, 1);
	if (pread(blob->span.fd, text, blob->span.len, (off_t)blob->span.offset) < 0) {
		err_sys(err, "cannot read '%.200s'", name);
		return NULL;
	}
	value = json_loads(str_after(text, "\xef\xbb\xbf") ?: text, 0, &error);
	if (!value)
		err_set(err, "'%.200s' is not JSON: %s", name, error.text);
	return value;
}

void blobs_free(struct blobs *blobs)
{
	for (size_t i = 0; i < blobs->len; i++) {
		free(blobs->items[i].name);
		free(blobs->items[i].link);
	}
	free(blobs->items);
	*blobs = (struct blobs){ 0 };
}
