/*
 * The check of a pushed pack. The input is objects: a kind, the content and OBJECT_END. The
 * first byte of an id is an object's number, so that a mutation can link trees without hashing.
 * What passes is read again here, with no libgit2, and must hold no bad name and no bomb.
 */
#include <git2/sys/odb_backend.h>
#include <sys/stat.h>

#include "bridge/git/objects.h"
#include "common/limits/limits.h"
#include "tests/fuzz/fuzz.h"

#define OBJECTS_MAX 64
#define OBJECT_END '\xff' /* with a length instead, few mutations could change that of a name */
#define ID_FILLER 'x'     /* any but 0, since the null id is never looked up */

/* In a kind, above the type. */
#define KIND_TYPE_MASK 3
#define KIND_USERS 4 /* it is in the base store */
#define KIND_HUGE 8  /* its header claims 2^(the remaining bits + 20) bytes */

DEFINE_AUTO(git_odb, git_odb_free)
DEFINE_AUTO(git_repository, git_repository_free)

static const char *const bad_names[] = { "", ".", "..", ".GIT", ".git.", "git~1" };

static struct object {
	git_object_t type;
	bool is_users;
	size_t claimed_len;
	struct cursor content;
	uint64_t paths; /* counted so far: 1 more than it unfolds to, or 0 */
} objects[OBJECTS_MAX];
static size_t object_count;

struct store {
	git_odb_backend backend;
	bool has_users, has_guests;
};

static const struct object *find(const git_odb_backend *backend, size_t number)
{
	const struct store *store = (const struct store *)backend;

	if (number >= object_count)
		return NULL;
	return (objects[number].is_users ? store->has_users : store->has_guests) ? &objects[number]
										 : NULL;
}

static int store_exists(git_odb_backend *backend, const git_oid *id)
{
	return find(backend, id->id[0]) != NULL;
}

static int store_read_header(size_t *len, git_object_t *type, git_odb_backend *backend,
			     const git_oid *id)
{
	const struct object *object = find(backend, id->id[0]);

	if (!object)
		return GIT_ENOTFOUND;
	*len = object->claimed_len;
	*type = object->type;
	return 0;
}

static int store_read(void **data, size_t *len, git_object_t *type, git_odb_backend *backend,
		      const git_oid *id)
{
	const struct object *object = find(backend, id->id[0]);
	struct cursor content;

	if (!object)
		return GIT_ENOTFOUND;
	content = object->content;
	*len = content.left;
	*type = object->type;
	*data = git_odb_backend_data_alloc(backend, *len + 1);
	fuzz_fill(&content, *data, *len + 1);
	return 0;
}

static git_oid id_of(uint8_t number)
{
	git_oid id;

	memset(id.id, ID_FILLER, sizeof(id.id));
	id.id[0] = number;
	return id;
}

static int store_foreach(git_odb_backend *backend, git_odb_foreach_cb visit, void *context)
{
	int status = 0;

	for (size_t i = 0; i < object_count && status == 0; i++) {
		git_oid id = id_of(i);

		if (find(backend, i))
			status = visit(&id, context);
	}
	return status;
}

static void store_free(git_odb_backend *backend)
{
	free(backend);
}

static git_odb *open_store(bool has_users, bool has_guests)
{
	struct store *store = xcalloc(1, sizeof(*store));
	git_odb *odb;

	store->backend = (git_odb_backend){
		.version = GIT_ODB_BACKEND_VERSION,
		.exists = store_exists,
		.read_header = store_read_header,
		.read = store_read,
		.foreach = store_foreach,
		.free = store_free,
	};
	store->has_users = has_users;
	store->has_guests = has_guests;
	require(git_odb_new(&odb) == 0 && git_odb_add_backend(odb, &store->backend, 1) == 0);
	return odb;
}

static void read_objects(struct cursor input)
{
	for (object_count = 0; input.left > 0 && object_count < OBJECTS_MAX; object_count++) {
		uint8_t kind = fuzz_u8(&input);
		struct cursor content = fuzz_until(&input, OBJECT_END);

		objects[object_count] = (struct object){
			.type = GIT_OBJECT_COMMIT + (kind & KIND_TYPE_MASK),
			.is_users = kind & KIND_USERS,
			.claimed_len = kind & KIND_HUGE ? MIB << (kind >> 4) : content.left,
			.content = content,
		};
	}
}

/* Follows the guest's trees only: a tree of the user's may be one that libgit2 cannot read. */
static uint64_t unfold(struct object *tree, size_t depth)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct cursor entries = tree->content;
	uint64_t paths = 1;

	if (tree->type != GIT_OBJECT_TREE || tree->is_users || tree->paths)
		return MAX(tree->paths, 1);
	require(depth < limit_get(LIMIT_TREE_DEPTH));
	while (entries.left > 0) {
		AUTO_FREE char *mode = fuzz_string(fuzz_until(&entries, ' '));
		const char *name;
		git_oid id;

		require(cursor_string(&entries, &name) &&
			cursor_copy(&entries, &id, GIT_OID_RAWSZ));
		require(!strchr(name, '/') && !strv_contains(&names, name));
		for (size_t i = 0; i < ARRAY_LEN(bad_names); i++)
			require(strcasecmp(name, bad_names[i]) != 0);
		strv_push(&names, name);
		if (S_ISDIR(strtoul(mode, NULL, 8)) && id.id[0] < object_count &&
		    !git_oid_is_zero(&id))
			paths += unfold(&objects[id.id[0]], depth + 1);
		else
			paths++;
		require(paths - 1 <= limit_get(LIMIT_TREE_PATHS));
	}
	return tree->paths = paths;
}

static void start_libgit2(void)
{
	static bool is_started;

	if (is_started)
		return;
	git_libgit2_init();
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
	is_started = true;
}

void fuzz_one(struct cursor input)
{
	start_libgit2();
	read_objects(input);

	AUTO(git_odb_free_ptr) git_odb *all = open_store(true, true);
	AUTO(git_odb_free_ptr) git_odb *base = open_store(true, false);
	AUTO(git_odb_free_ptr) git_odb *pack = open_store(false, true);
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;
	AUTO(trees_free) struct trees trees = { .base = base };
	struct err err;

	require(git_repository_wrap_odb(&repo, all) == 0);
	trees.repo = repo;
	if (objects_check_each(pack, &trees, &err) < 0) {
		require(fuzz_is_printable(err.text, "\n"));
		return;
	}
	for (size_t i = 0; i < object_count; i++)
		unfold(&objects[i], 0);
}

static void add_object(struct buf *seed, uint8_t kind, struct buf *content)
{
	buf_append(seed, &kind, 1);
	buf_append(seed, content->data, content->len);
	buf_append(seed, &(char){ OBJECT_END }, 1);
	buf_free(content);
}

static void add_entry(struct buf *tree, const char *mode_and_name, uint8_t number)
{
	git_oid id = id_of(number);

	buf_append(tree, mode_and_name, strlen(mode_and_name) + 1);
	buf_append(tree, id.id, GIT_OID_RAWSZ);
}

static void seed_name(const char *name)
{
	AUTO(buf_free) struct buf seed = { 0 };
	struct buf content = { 0 };

	buf_puts(&content, "100644 ");
	add_entry(&content, name, 1);
	add_object(&seed, GIT_OBJECT_TREE - GIT_OBJECT_COMMIT, &content);
	fuzz_seed(seed.data, seed.len);
}

/* Each tree holds the next one twice. */
static void seed_doubling(uint8_t depth)
{
	AUTO(buf_free) struct buf seed = { 0 };
	struct buf content = { 0 };

	for (uint8_t i = 1; i <= depth; i++) {
		add_entry(&content, "40000 a", i);
		add_entry(&content, "40000 b", i);
		add_object(&seed, GIT_OBJECT_TREE - GIT_OBJECT_COMMIT, &content);
	}
	fuzz_seed(seed.data, seed.len);
}

void fuzz_make_seeds(void)
{
	AUTO(buf_free) struct buf seed = { 0 };
	struct buf content = { 0 };
	git_oid root = id_of(1);
	char hex[GIT_OID_HEXSZ + 1];

	buf_printf(&content, "tree %s\n", git_oid_tostr(hex, sizeof(hex), &root));
	add_object(&seed, 0, &content);
	add_entry(&content, "100644 .gi\u200ct.x", 3);
	add_entry(&content, "120000 a\\GIT~1 x", 3);
	add_entry(&content, "40000 src", 2);
	add_object(&seed, GIT_OBJECT_TREE - GIT_OBJECT_COMMIT, &content);
	add_entry(&content, "160000 .git", 3);
	add_object(&seed, (GIT_OBJECT_TREE - GIT_OBJECT_COMMIT) | KIND_USERS, &content);
	add_object(&seed, GIT_OBJECT_BLOB - GIT_OBJECT_COMMIT, &content);
	fuzz_seed(seed.data, seed.len);
	for (size_t i = 0; i < ARRAY_LEN(bad_names); i++)
		seed_name(bad_names[i]);
	seed_doubling(2);
	seed_doubling(23);
}
