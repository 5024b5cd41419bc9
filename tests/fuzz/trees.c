#include "tests/fuzz/trees.h"

#include <git2/sys/mempack.h>
#include <git2/sys/repository.h>

#define FILES_MAX 32
#define KIND_MODE(kind) ((kind) >> TREES & 3)
#define KIND_RAW_TREE 0x80 /* the content is the tip's own listing, however damaged */

DEFINE_AUTO(git_config, git_config_free)
DEFINE_AUTO(git_index, git_index_free)

static const uint32_t modes[] = { GIT_FILEMODE_BLOB, GIT_FILEMODE_BLOB_EXECUTABLE,
				  GIT_FILEMODE_LINK, GIT_FILEMODE_COMMIT };

git_repository *trees_open_repository(void)
{
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;
	AUTO(git_config_free_ptr) git_config *no_settings = NULL;
	git_odb_backend *memory;
	git_repository *repo;

	require(git_odb_new(&objects) == 0 && git_mempack_new(&memory) == 0 &&
		git_odb_add_backend(objects, memory, 1) == 0);
	require(git_repository_wrap_odb(&repo, objects) == 0 && git_config_new(&no_settings) == 0 &&
		git_repository_set_config(repo, no_settings) == 0);
	return repo;
}

/* libgit2 lets some of these into an index, as it does a leading slash, and then writes a name
 * twice. */
static bool is_file_and_folder(git_index *index, const char *path)
{
	for (size_t i = 0; i < git_index_entrycount(index); i++) {
		const char *other = git_index_get_byindex(index, i)->path;

		if (!str_eq(path, other) &&
		    (path_is_within(path, other) || path_is_within(other, path)))
			return true;
	}
	return false;
}

bool trees_write(git_repository *repo, struct cursor input, enum tree which, git_oid *out)
{
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;
	AUTO(git_index_free_ptr) git_index *index = NULL;

	require(git_repository_odb(&objects, repo) == 0 && git_index_new(&index) == 0);
	for (int count = 0; input.left > 0 && count < FILES_MAX; count++) {
		uint8_t kind = fuzz_u8(&input);
		AUTO_FREE char *path = fuzz_string(fuzz_until(&input, '\n'));
		struct cursor content = fuzz_until(&input, FILE_END);
		git_index_entry entry = { .mode = modes[KIND_MODE(kind)], .path = path };
		bool is_raw = kind & KIND_RAW_TREE && which == TIP;

		if (!(kind & 1 << which))
			continue;
		require(git_odb_write(is_raw ? out : &entry.id, objects, content.at ?: "",
				      content.left,
				      is_raw ? GIT_OBJECT_TREE : GIT_OBJECT_BLOB) == 0);
		if (is_raw)
			return false;
		if (path[0] != '/' && !is_file_and_folder(index, path))
			git_index_add(index, &entry);
	}
	return git_index_write_tree_to(out, index, repo) == 0;
}

struct triggers *trees_triggers(void)
{
	static struct triggers *triggers;
	struct err err;

	if (!triggers) {
		require(libgit_init(&err) == 0);
		triggers = triggers_open(&(struct places){ .config = (char *)"/nonexistent" }, NULL,
					 &err);
	}
	require(triggers);
	return triggers;
}
