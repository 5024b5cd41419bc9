#include "tests/unit/vmrun/state/project/fixture.h"

#include <sys/stat.h>

#include "common/base/str.h"
#include "common/os/dir.h"

void fixture_origin(void)
{
	test_git_init("origin");
	test_git("origin", "config", "uploadpack.allowFilter", "true");
	test_write("origin/in/file", "old");
	test_git("origin", "add", ".");
	test_git_commit("origin", "out/file", "outside");
	test_git_commit("origin", "in/file", "new");
	test_git_commit("origin", "top", "top");
}

void fixture_clone(const char *const *options)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *url = xasprintf("file://%s/origin", here);
	AUTO(strv_free) struct strv args = { 0 };

	strv_extend(&args, ARGV("clone", "--quiet", url, "repo"));
	strv_extend(&args, options);
	test_git_run(".", strv_array(&args), NULL, __FILE__, __LINE__);
}

void fixture_set_traps(void)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *trap = xasprintf("%s/repo/.git/hooks/reference-transaction", here);
	AUTO_FREE char *script = xasprintf("#!/bin/sh\n: >'%s/ran'\nexit 1\n", here);
	const char *const settings[][2] = {
		{ "core.fsmonitor", trap },
		{ "core.alternateRefsCommand", trap },
		{ "gc.recentObjectsHook", trap },
		{ "hook.refs.command", trap },
		{ "hook.refs.event", "reference-transaction" },
		{ "hook.index.command", trap },
		{ "hook.index.event", "post-index-change" },
		{ "pack.usePathWalk", "true" },
		{ "feature.experimental", "true" },
		{ "remote.origin.uploadpack", trap },
		{ "core.logAllRefUpdates", "always" },
		{ "url./nowhere/.insteadOf", "/" },
		{ "protocol.file.allow", "never" },
		{ "fetch.prune", "true" },
		{ "fetch.pruneTags", "true" },
		{ "fetch.writeCommitGraph", "true" },
		{ "fetch.bundleURI", "/nowhere" },
		{ "transfer.fsckObjects", "true" },
		{ "transfer.hideRefs", "refs" },
		{ "pack.packSizeLimit", "1m" },
		{ "gc.autoPackLimit", "1" },
		{ "color.ui", "always" },
	};

	test_write(trap, script);
	assert_ok(chmod(trap, 0755));
	for (size_t i = 0; i < ARRAY_LEN(settings); i++)
		test_git("repo", "config", settings[i][0], settings[i][1]);
}

void fixture_open(struct fixture *fixture, const char *dir)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *state = xasprintf("%s/state: it's \"é\"", here);

	assert_ok(checkout_open(dir, &fixture->checkout, &test_err));
	project_for_checkout(state, &fixture->checkout, &fixture->project);
}

int fixture_launch(struct fixture *fixture, const char *task, const char *rev)
{
	AUTO_FREE char *base = NULL;
	AUTO(seed_free)
	struct seed seed = { .project = &fixture->project,
			     .checkout = &fixture->checkout,
			     .task = task,
			     .changes = fixture->changes,
			     .from = fixture->from };

	buf_free(&fixture->clone.body);
	buf_free(&fixture->notes);
	if (checkout_resolve(&fixture->checkout, rev, &base, &test_err) < 0 ||
	    project_create(&fixture->project, &fixture->checkout, &test_err) < 0)
		return -1;
	seed.base = base;
	if (seed_task(&seed, &test_err) < 0)
		return -1;
	buf_append(&fixture->clone.body, buf_str(&seed.request.body), seed.request.body.len);
	for (size_t i = 0; i < seed.notes.len; i++)
		buf_printf(&fixture->notes, "%s\n", seed.notes.items[i]);
	return 0;
}

const char *fixture_push(const struct fixture *fixture, const char *task, const char *branch,
			 const char *parent)
{
	const char *clone = fixture->project.bare_clone;
	AUTO_FREE char *name = xasprintf("refs/heads/%s/%s", task, branch);
	AUTO_FREE char *objects = project_task_objects(&fixture->project, task);
	AUTO_FREE char *pack = xasprintf("%s/pack/pack", objects);
	AUTO_FREE char *ids = NULL;
	AUTO_FREE char *entries = NULL;
	const char *blob = test_git_input(clone, name, "hash-object", "-w", "--stdin");
	const char *tree;
	const char *commit;

	entries = xasprintf("%s\n100644 blob %s\ton-%s\n", test_git(clone, "ls-tree", parent), blob,
			    parent);
	tree = test_git_input(clone, entries, "mktree", "--missing");
	commit = test_git(clone, "commit-tree", "-m", name, "-p", parent, tree);
	ids = xasprintf("%s\n%s\n%s\n", commit, tree, blob);
	test_git_input(clone, ids, "pack-objects", "--quiet", pack);
	test_git(clone, "prune-packed");
	fixture_set_ref(fixture, name, commit);
	return commit;
}

void fixture_set_ref(const struct fixture *fixture, const char *name, const char *id)
{
	AUTO(ref_list_free) struct ref_list changes = { 0 };

	ref_list_push(&changes, name, id);
	assert_ok(refs_write(&fixture->project, &changes, &test_err));
}

size_t fixture_count_packs(const struct fixture *fixture)
{
	AUTO_FREE char *dir = xasprintf("%s/objects/pack", fixture->project.base_store);
	AUTO(strv_free) struct strv files = { 0 };
	size_t count = 0;

	assert_ok(dir_list(dir, &files, &test_err));
	for (size_t i = 0; i < files.len; i++)
		count += str_ends_with(files.items[i], ".pack");
	return count;
}

void fixture_free(struct fixture *fixture)
{
	checkout_free(&fixture->checkout);
	project_free(&fixture->project);
	msg_free(&fixture->clone);
	buf_free(&fixture->notes);
}
