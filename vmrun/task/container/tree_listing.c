#include "vmrun/task/container/tree_listing.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strset.h"

int tree_listing_read(const struct git *git, const char *commit, struct tree_listing *out,
		      struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };

	if (git_run(git, ARGV("ls-tree", "-r", "-t", "-z", "--full-tree", commit), &io, err) < 0)
		return -1;
	strv_split(&out->entries, buf_str(&io.out), io.out.len, '\0');
	return 0;
}

static const char *path_of(const char *entry)
{
	const char *tab = strchr(entry, '\t');

	return tab ? tab + 1 : entry;
}

void tree_listing_match(const struct tree_listing *tree, const char *glob, struct strv *paths)
{
	for (size_t i = 0; i < tree->entries.len; i++)
		if (fnmatch(glob, path_of(tree->entries.items[i]), FNM_PATHNAME) == 0)
			strv_push(paths, path_of(tree->entries.items[i]));
}

static void add_all(struct strset *set, const struct strv *paths)
{
	for (size_t i = 0; i < paths->len; i++)
		strset_add(set, paths->items[i]);
}

void tree_listing_hash(const struct tree_listing *tree, const struct strv *inputs,
		       const struct strv *listed, char hash[DIGEST_HEX_LEN + 1])
{
	AUTO(strset_free) struct strset whole = { 0 };
	AUTO(strset_free) struct strset folders = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	add_all(&whole, inputs);
	add_all(&folders, listed);
	for (size_t i = 0; i < tree->entries.len; i++) {
		const char *entry = tree->entries.items[i];
		const char *path = path_of(entry);
		const char *slash = strrchr(path, '/');
		AUTO_FREE char *folder = slash ? xstrndup(path, slash - path) : xstrdup(".");

		if (strset_has(&whole, path))
			buf_append(&text, entry, strlen(entry) + 1);
		else if (strset_has(&folders, folder))
			buf_append(&text, path, strlen(path) + 1);
	}
	digest_hex(buf_str(&text), text.len, hash, DIGEST_HEX_LEN);
}

void tree_listing_free(struct tree_listing *tree)
{
	strv_free(&tree->entries);
}
