#include "images/recipe/files_tar.h"

#include <archive.h>
#include <archive_entry.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "images/recipe/files.h"

DEFINE_AUTO(struct archive, archive_write_free)
DEFINE_AUTO(struct archive_entry, archive_entry_free)

static la_ssize_t append(struct archive *tar, void *out, const void *data, size_t len)
{
	(void)tar;
	buf_append(out, data, len);
	return (la_ssize_t)len;
}

static int tar_failure(struct archive *tar, struct err *err)
{
	return err_set(err, "cannot pack the recipe's files: %s", archive_error_string(tar));
}

static int add(struct archive *tar, size_t item, const struct recipe_member *member,
	       struct err *err)
{
	AUTO(archive_entry_free_ptr) struct archive_entry *entry = archive_entry_new();
	AUTO_FREE char *path = xasprintf("%zu%s", item, member->path);
	size_t len = S_ISREG(member->mode) ? member->content.len : 0;

	archive_entry_set_pathname(entry, path);
	archive_entry_set_mode(entry, member->mode);
	archive_entry_set_size(entry, (la_int64_t)len);
	if (S_ISLNK(member->mode))
		archive_entry_set_symlink(entry, buf_str(&member->content));
	if (archive_write_header(tar, entry) != ARCHIVE_OK ||
	    (len > 0 && archive_write_data(tar, member->content.data, len) != (la_ssize_t)len))
		return tar_failure(tar, err);
	return 0;
}

int files_tar_write(const struct recipe *recipe, struct buf *out, struct err *err)
{
	AUTO(archive_write_free_ptr) struct archive *tar = archive_write_new();

	/* GNU's format takes names of any length as plain bytes, whatever the locale. */
	if (archive_write_set_format_gnutar(tar) != ARCHIVE_OK ||
	    archive_write_open(tar, out, NULL, append, NULL) != ARCHIVE_OK)
		return tar_failure(tar, err);
	for (size_t i = 0; i < recipe->file_count; i++)
		for (size_t j = 0; j < recipe->files[i].member_count; j++)
			if (add(tar, i, &recipe->files[i].members[j], err) < 0)
				return -1;
	return archive_write_close(tar) == ARCHIVE_OK ? 0 : tar_failure(tar, err);
}
