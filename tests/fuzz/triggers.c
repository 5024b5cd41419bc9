/*
 * The shipped rules, on any draft. The rules' own examples are the seeds. No other change may take
 * a flag away from a file that has one by itself, and a manifest that can be read must not differ
 * from itself.
 */
#include <glob.h>

#include "common/os/program.h"
#include "common/yaml/doc.h"
#include "tests/fuzz/trees.h"
#include "vmrun/review/triggers/manifests.h"
#include "vmrun/review/triggers/treepath.h"

#define IN_BASE (1 << BASE)
#define IN_TIP (1 << TIP)

static struct rules rules;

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

static void compare_each_with_itself(struct cursor input)
{
	while (input.left > 0) {
		uint8_t kind = fuzz_u8(&input);
		AUTO_FREE char *path = fuzz_string(fuzz_until(&input, '\n'));
		struct cursor content = fuzz_until(&input, FILE_END);

		if (kind & IN_BASE)
			compare_with_itself(path, content);
	}
}

static bool is_last_flagged(const struct draft *draft, const struct change_list *changes)
{
	AUTO(finding_list_free) struct finding_list findings = { 0 };
	struct err err;

	require(triggers_find(trees_triggers(), triggers_find_overwritten, draft, changes,
			      &findings, &err) == 0);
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

	if (!rules.all)
		require(trees_triggers() &&
			rules_load(&(struct places){ .config = (char *)"/nonexistent" }, &rules,
				   &err) == 0);
	compare_each_with_itself(input);
	draft.clone = repo = trees_open_repository();
	if (!trees_write(repo, input, BASE, &draft.base_tree) ||
	    !trees_write(repo, input, TIP, &draft.tip_tree) ||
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
	FUZZ_SEED("\23.husky\na\377\3a/pre-commit\ncd b && ./c; npm run "
		  "d\377\12b/c\n\377\22e\n../..\377"
		  "\2package.json\n{\"scripts\": {\"d\": \"run-s e:*\", \"e:f\": \"g\"}}");
}
