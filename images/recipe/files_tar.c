#include "images/recipe/files_tar.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "images/archive/memory_archive.h"
#include "images/recipe/files.h"

int files_tar_write(const struct recipe *recipe, struct buf *out, struct err *err)
{
	AUTO(memory_archive_free) struct memory_archive tar = { 0 };

	/* GNU's format takes names of any length as plain bytes, whatever the locale. */
	if (memory_archive_begin(&tar, ARCHIVE_FORMAT_TAR_GNUTAR, out, err) < 0)
		return -1;
	for (size_t i = 0; i < recipe->file_count; i++) {
		for (size_t j = 0; j < recipe->files[i].member_count; j++) {
			const struct recipe_member *member = &recipe->files[i].members[j];
			AUTO_FREE char *path = xasprintf("/%zu%s", i, member->path);

			if (memory_archive_add(&tar, path, member->mode, 0, &member->content, err) <
			    0)
				return err_wrap(err, "cannot pack the recipe's files");
		}
	}
	return memory_archive_finish(&tar, err);
}
