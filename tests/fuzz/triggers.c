/*
 * The shipped rules, on any draft. The input is files: a kind, a path, a line's end, the content
 * and FILE_END. The rules' own examples are the seeds. No other change may take a flag away from a
 * file that has one by itself, and a manifest that can be read must not differ from itself.
 */
#include <git2/sys/mempack.h>
#include <git2/sys/repository.h>
#include <glob.h>

#include "common/os/program.h"
#include "common/yaml/doc.h"
#include "tests/fuzz/fuzz.h"
#include "vmrun/review/triggers/manifests.h"
#include "vmrun/review/triggers/treepath.h"
#include "vmrun/review/triggers/triggers.h"

#define FILE_END '\xff'
#define FILES_MAX 32

/* A kind is these bits, and above them an index into modes. */
enum {
	IN_BASE = 1,
	IN_TIP = 2,
};

DEFINE_AUTO(git_config, git_config_free)
DEFINE_AUTO(git_index, git_index_free)

static const uint32_t modes[] = { GIT_FILEMODE_BLOB, GIT_FILEMODE_BLOB_EXECUTABLE,
				  GIT_FILEMODE_LINK, GIT_FILEMODE_COMMIT };

static struct rules rules;
static struct triggers *triggers;

static void start(void)
{
	struct places places = { .config = (char *)"/nonexistent" };
	struct err err;

	if (triggers)
		return;
	triggers = triggers_open(&places, NULL, &err);
	require(triggers && libgit_init(&err) == 0 && rules_load(&places, &rules, &err) == 0);
}

static git_repository *open_in_memory(void)
{
	AUTO(git_config_free_ptr) git_config *no_settings = NULL;
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;
	git_odb_backend *memory;
	git_repository *repo;

	require(git_odb_new(&objects) == 0 && git_mempack_new(&memory) == 0 &&
		git_odb_add_backend(objects, memory, 1) == 0);
	require(git_repository_wrap_odb(&repo, objects) == 0 && git_config_new(&no_settings) == 0);
	require(git_repository_set_config(repo, no_settings) == 0);
	return repo;
}

static void compare_with_itself(const char *path, struct cursor content)
{
	AUTO_FREE char *folded = treepath_fold(path);
	struct matches matches;

	patterns_match(&rules.patterns, folded, false, &matches);
	for (size_t i = 0; i < matches.len && content.left > 0; i++) {
		AUTO_FREE char *difference = manifests_compare(matches.rules[i], content, content);

		require(!difference || str_after(difference, "cannot be read"));
	}
}

/* A file with a path that git refuses is left out. */
static bool write_tree(git_repository *repo, struct cursor input, uint8_t side, git_oid *out)
{
	AUTO(git_index_free_ptr) git_index *index = NULL;

	require(git_index_new(&index) == 0);
	for (int count = 0; input.left > 0 && count < FILES_MAX; count++) {
		uint8_t kind = fuzz_u8(&input);
		AUTO_FREE char *path = fuzz_string(fuzz_until(&input, '\n'));
		struct cursor content = fuzz_until(&input, FILE_END);
		git_index_entry entry = { .mode = modes[kind >> 2 & 3], .path = path };

		if (!(kind & side))
			continue;
		require(git_blob_create_from_buffer(&entry.id, repo, content.at ?: "",
						    content.left) == 0);
		if (git_index_add(index, &entry) == 0 && side == IN_BASE)
			compare_with_itself(path, content);
	}
	return git_index_write_tree_to(out, index, repo) == 0;
}

static bool is_last_flagged(const struct draft *draft, const struct change_list *changes)
{
	AUTO(finding_list_free) struct finding_list findings = { 0 };
	struct err err;

	require(triggers_find(triggers, triggers_find_victim, draft, changes, &findings, &err) ==
		0);
	for (size_t i = 0; i < findings.len; i++)
		if (findings.items[i].change == changes->len - 1)
			return true;
	return false;
}

void fuzz_one(struct cursor input)
{
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;
	AUTO(change_list_free) struct change_list changes = { 0 };
	struct draft draft = { 0 };
	struct change_list last;
	struct err err;

	start();
	draft.clone = repo = open_in_memory();
	if (!write_tree(repo, input, IN_BASE, &draft.base_tree) ||
	    !write_tree(repo, input, IN_TIP, &draft.tip_tree) ||
	    changes_between(repo, &draft.base_tree, &draft.tip_tree, &changes, &err) < 0 ||
	    changes.len == 0)
		return;
	last = (struct change_list){ &changes.items[changes.len - 1], 1 };
	require(is_last_flagged(&draft, &changes) || !is_last_flagged(&draft, &last));
}

static void add_files(struct buf *seed, const struct node *files, uint8_t kind)
{
	for (size_t i = 0; files && i < files->len; i++) {
		const struct node *file = &files->items[i];

		buf_printf(seed, "%c%s\n%s%c", kind,
			   files->kind == NODE_MAP ? file->key : file->text, file->text, FILE_END);
	}
}

static void seed_examples(const struct node *node)
{
	AUTO(buf_free) struct buf seed = { 0 };

	if (!node_get(node, "flagged")) {
		for (size_t i = 0; i < node->len; i++)
			seed_examples(&node->items[i]);
		return;
	}
	add_files(&seed, node_get(node, "given"), IN_BASE | IN_TIP);
	add_files(&seed, node_get(node, "flagged"), IN_TIP);
	fuzz_seed(seed.data, seed.len);
	add_files(&seed, node_get(node, "spared"), IN_TIP);
	fuzz_seed(seed.data, seed.len);
}

void fuzz_make_seeds(void)
{
	struct err err;
	AUTO_FREE char *folder = program_libexec("ecosystems", &err);
	AUTO_FREE char *pattern = xasprintf("%s/{.,..}/*.yaml", folder ?: "");
	glob_t files;

	require(folder && glob(pattern, GLOB_BRACE, NULL, &files) == 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		AUTO(doc_free) struct doc doc = { 0 };

		require(doc_read(files.gl_pathv[i], &doc, &err) == 0);
		seed_examples(doc.root);
	}
	globfree(&files);
	FUZZ_SEED("\13.husky\na\377\3a/pre-commit\ncd b && ./c; npm run "
		  "d\377\6b/c\n\377\12e\n../..\377"
		  "\2package.json\n{\"scripts\": {\"d\": \"run-s e:*\", \"e:f\": \"g\"}}");
}
