#include "tests/unit/vmrun/cli/commands/agent.h"

#include <git2/sys/mempack.h>
#include <git2/sys/repository.h>
#include <stdio.h>

#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/wire/saves.h"
#include "tests/unit/support/test.h"
#include "vmrun/vm/inbox/publish.h"

#define assert_git(call) assert_ok((call) < 0 ? err_git(&test_err, "libgit2") : 0)
#define PARENTS_MAX 3
#define MEMORY_PRIORITY 1000
#define STASH SAVES_FOLDER "stash/0"

DEFINE_AUTO(git_packbuilder, git_packbuilder_free)
DEFINE_AUTO(git_revwalk, git_revwalk_free)
DEFINE_AUTO(git_signature, git_signature_free)

static git_repository *guests;

void agents_begin(void)
{
	AUTO(git_odb_free_ptr) git_odb *objects = NULL;
	git_odb_backend *memory;

	assert_ok(libgit_init(&test_err));
	assert_git(git_odb_new(&objects));
	assert_git(git_mempack_new(&memory));
	assert_git(git_odb_add_backend(objects, memory, MEMORY_PRIORITY));
	assert_git(git_odb_add_disk_alternate(objects, "checkout/.git/objects"));
	assert_git(git_repository_open(&guests, "checkout"));
	assert_git(git_repository_set_odb(guests, objects));
}

void agents_end(void)
{
	git_repository_free(take_ptr(&guests));
}

static file_set read_files(git_repository *repo, const git_oid *id)
{
	AUTO(git_commit_free_ptr) git_commit *commit = NULL;
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;
	file_set files = 0;

	assert_git(git_commit_lookup(&commit, repo, id));
	assert_git(git_commit_tree(&tree, commit));
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		const char *number = str_after(git_tree_entry_name(entry), "file");
		AUTO(git_blob_free_ptr) git_blob *blob = NULL;

		assert_git(git_blob_lookup(&blob, repo, git_tree_entry_id(entry)));
		if (number)
			files |= (file_set)1 << strtoul(number, NULL, 10);
	}
	return files;
}

file_set files_of(const git_oid *commit)
{
	return read_files(guests, commit);
}

file_set files_reached(const char *git_dir, const char *glob)
{
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;
	AUTO(git_revwalk_free_ptr) git_revwalk *walk = NULL;
	file_set files = 0;
	git_oid id;

	assert_ok(libgit_open(git_dir, &repo, &test_err));
	assert_git(git_revwalk_new(&walk, repo));
	assert_git(git_revwalk_push_glob(walk, glob));
	while (git_revwalk_next(&id, walk) == 0)
		files |= read_files(repo, &id);
	return files;
}

static git_oid make_tree(const git_commit *parent, file_set added)
{
	AUTO(git_treebuilder_free_ptr) git_treebuilder *builder = NULL;
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;
	git_oid id;

	assert_git(git_commit_tree(&tree, parent));
	assert_git(git_treebuilder_new(&builder, guests, tree));
	for (int i = 0; i < FILES_MAX; i++) {
		AUTO_FREE char *name = added >> i & 1 ? xasprintf("file%d", i) : NULL;

		if (!name)
			continue;
		assert_git(git_blob_create_from_buffer(&id, guests, name, strlen(name)));
		assert_git(git_treebuilder_insert(NULL, builder, name, &id, GIT_FILEMODE_BLOB));
	}
	assert_git(git_treebuilder_write(&id, builder));
	return id;
}

/* It has the files of the last parent, and added. The same arguments give the same id. */
static git_oid make_commit(const char *message, const git_oid *parents, size_t len, file_set added)
{
	AUTO(git_signature_free_ptr) git_signature *author = NULL;
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;
	git_commit *commits[PARENTS_MAX] = { 0 };
	git_oid id;

	for (size_t i = 0; i < len; i++)
		assert_git(git_commit_lookup(&commits[i], guests, &parents[i]));
	id = make_tree(commits[len - 1], added);
	assert_git(git_tree_lookup(&tree, guests, &id));
	assert_git(git_signature_new(&author, "Agent", "agent@example.com",
				     git_commit_time(commits[len - 1]) + 1, 0));
	assert_git(git_commit_create(&id, guests, NULL, author, author, NULL, message, tree, len,
				     (const git_commit **)commits));
	for (size_t i = 0; i < len; i++)
		git_commit_free(commits[i]);
	return id;
}

void agent_start(struct agent *agent)
{
	AUTO_FREE char *prefix = xasprintf("refs/vmrun/%s/", agent->task.name);
	AUTO(ref_list_free) struct ref_list marks = { 0 };

	assert_ok(refs_read(&agent->task.project, prefix, &marks, &test_err));
	assert_git(git_oid_fromstr(&agent->base, ref_list_find(&marks, "base")));
	assert_git(git_oid_fromstr(&agent->start, ref_list_find(&marks, "start")));
	agent->head = agent->start;
	agent->loose = agent->stashed = 0;
}

void agent_commit(struct agent *agent)
{
	agent->head = make_commit("Work\n", &agent->head, 1, agent->loose);
	agent->loose = 0;
}

struct connection {
	struct client client;
	struct ref_list refs;
	struct push push;
};

static void connection_free(struct connection *connection)
{
	ref_list_free(&connection->refs);
	push_free(&connection->push);
}

static void connect_to(struct connection *out, const struct agent *agent, const char *service)
{
	out->client =
		(struct client){ service_find(service), &agent->task.project, agent->task.name };
	assert_ok(client_read_refs(&out->client, &out->refs, &test_err));
}

/* A NULL id deletes the ref. Returns false if that is no change. */
static bool set_ref(struct connection *connection, const char *ref, const git_oid *id)
{
	struct update update = { 0 };
	git_oid old;

	snprintf(update.old_oid, sizeof(update.old_oid), "%s",
		 ref_list_find(&connection->refs, ref) ?: "");
	git_oid_tostr(update.new_oid, sizeof(update.new_oid), id);
	if (str_eq(update.old_oid, update.new_oid))
		return false;
	update.ref = xstrdup(ref);
	update.fast_forward = id && update.old_oid[0] &&
			      git_oid_fromstr(&old, update.old_oid) == 0 &&
			      git_graph_descendant_of(guests, id, &old) == 1;
	connection->push.items[connection->push.len++] = update;
	return true;
}

/* As git does, it leaves out what the host's refs reach. */
static void write_pack(const struct connection *connection, const char *dir)
{
	AUTO(git_packbuilder_free_ptr) git_packbuilder *pack = NULL;
	AUTO(git_revwalk_free_ptr) git_revwalk *walk = NULL;
	git_oid id;

	assert_git(git_revwalk_new(&walk, guests));
	for (size_t i = 0; i < connection->push.len; i++)
		if (connection->push.items[i].new_oid[0] &&
		    git_oid_fromstr(&id, connection->push.items[i].new_oid) == 0)
			assert_git(git_revwalk_push(walk, &id));
	for (size_t i = 0; i < connection->refs.len; i++)
		if (git_oid_fromstr(&id, connection->refs.items[i].oid) == 0)
			assert_git(git_revwalk_hide(walk, &id));
	assert_git(git_packbuilder_new(&pack, guests));
	assert_git(git_packbuilder_insert_walk(pack, walk));
	if (git_packbuilder_object_count(pack) > 0)
		assert_git(git_packbuilder_write(pack, dir, 0, NULL, NULL));
}

static void send_push(const struct connection *connection)
{
	const struct inbox inbox = { (char[]){ "inbox" } };

	if (connection->push.len == 0)
		return;
	assert_ok(dir_make("inbox/objects/pack", 0700, &test_err));
	write_pack(connection, "inbox/objects/pack");
	assert_ok(publish(&connection->client, &inbox, &connection->push, &test_err));
	assert_ok(dir_empty("inbox/objects/pack", &test_err));
}

static void push_branch(const struct agent *agent, const char *branch, const git_oid *id)
{
	AUTO(connection_free) struct connection connection = { 0 };
	AUTO_FREE char *ref = xasprintf("refs/heads/%s", branch);

	connect_to(&connection, agent, "push");
	set_ref(&connection, ref, id);
	send_push(&connection);
}

void agent_push(const struct agent *agent, const char *branch)
{
	push_branch(agent, branch, &agent->head);
}

void agent_delete_branch(const struct agent *agent, const char *branch)
{
	push_branch(agent, branch, NULL);
}

git_oid agent_save(const struct agent *agent)
{
	AUTO(connection_free) struct connection connection = { 0 };
	git_oid latest =
		agent->loose ? make_commit("Loose\n", &agent->head, 1, agent->loose) : agent->head;
	git_oid stash = make_commit("Stash\n", &agent->base, 1, agent->stashed);
	git_oid parents[PARENTS_MAX], entry;
	const char *journal;
	size_t len = 0;

	connect_to(&connection, agent, "save");
	journal = ref_list_find(&connection.refs, SAVES_JOURNAL);
	if (journal)
		assert_git(git_oid_fromstr(&parents[len++], journal));
	if (set_ref(&connection, STASH, agent->stashed ? &stash : NULL) && agent->stashed)
		parents[len++] = stash;
	set_ref(&connection, SAVES_LATEST, &latest);
	parents[len++] = latest;
	if (connection.push.len > 0) {
		entry = make_commit(SAVES_JOURNAL_SUBJECT "\n", parents, len, 0);
		set_ref(&connection, SAVES_JOURNAL, &entry);
		send_push(&connection);
	}
	return latest;
}
