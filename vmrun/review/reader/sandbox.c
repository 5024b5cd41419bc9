#include "vmrun/review/reader/sandbox.h"

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "vmrun/review/draft/git_query.h"

/* Where the sandbox has the object folders of the checkout and of earlier picks, numbered from 0.
 */
#define CHECKOUT_OBJECTS "/checkout-objects"
#define TAKEN_OBJECTS "/taken-objects"

#define OBJECT_FOLDERS_MAX 100
#define ALTERNATES_BYTES_MAX (1 << 20)

/* Like git, this skips a folder that does not exist. */
static void add_folder(struct strv *folders, const char *from, const char *path)
{
	AUTO_FREE char *joined = xasprintf("%s/%s", *path == '/' ? "" : from, path);
	AUTO_FREE char *real = realpath(joined, NULL);

	if (real && folders->len < OBJECT_FOLDERS_MAX && !strv_contains(folders, real))
		strv_push(folders, real);
}

/* The checkout's object folder and its alternates, such as `git clone --reference` adds. */
static void list_object_folders(const struct reader *reader, struct strv *folders)
{
	add_folder(folders, reader->checkout->common_dir, "objects");
	for (size_t i = 0; reader->inner_git_dirs && i < reader->inner_git_dirs->len; i++)
		add_folder(folders, reader->inner_git_dirs->items[i], "objects");
	for (size_t i = 0; i < folders->len; i++) {
		AUTO_FREE char *path = xasprintf("%s/info/alternates", folders->items[i]);
		AUTO(strv_free) struct strv lines = { 0 };
		struct err absent;

		file_read_lines(path, ALTERNATES_BYTES_MAX, &lines, &absent);
		for (size_t j = 0; j < lines.len; j++)
			add_folder(folders, folders->items[i], lines.items[j]);
	}
}

/* The environment may hold API keys, and a fork inherits its memory. */
static void erase_variables(void)
{
	for (char **variable = environ; variable && *variable; variable++)
		explicit_bzero(*variable, strlen(*variable));
	clearenv();
}

static void number_folders(const char *group, size_t count, struct strv *targets)
{
	for (size_t i = 0; i < count; i++)
		strv_push_owned(targets, xasprintf("%s/%zu", group, i));
}

int reader_enter_sandbox(const struct reader *reader, unsigned protections, struct err *err)
{
	struct sandbox_bind binds[1 + OBJECT_FOLDERS_MAX] = {
		{ reader->draft->task.project.dir, SANDBOX_PROJECT_DIR, false },
	};
	struct sandbox sandbox = { .role = &role_reader, .binds = binds, .bind_count = 1 };
	AUTO(strv_free) struct strv sources = { 0 };
	AUTO(strv_free) struct strv targets = { 0 };

	if (reader->needs_checkout_objects)
		list_object_folders(reader, &sources);
	number_folders(CHECKOUT_OBJECTS, sources.len, &targets);
	for (size_t i = 0; reader->taken_dirs && i < reader->taken_dirs->len; i++)
		add_folder(&sources, ".", reader->taken_dirs->items[i]);
	number_folders(TAKEN_OBJECTS, sources.len - targets.len, &targets);
	for (size_t i = 0; i < sources.len; i++)
		binds[sandbox.bind_count++] =
			(struct sandbox_bind){ sources.items[i], targets.items[i], false };
	if (libgit_init(err) < 0)
		return -1;
	erase_variables();
	if (sandbox_apply(&sandbox, protections, err) < 0)
		return err_wrap(err, "cannot enter the sandbox that reads the draft");
	return 0;
}

static int open_folders(const char *group, git_odb **out)
{
	int result = git_odb_new(out);

	for (size_t i = 0; result == 0; i++) {
		AUTO_FREE char *folder = xasprintf("%s/%zu", group, i);

		if (!file_exists(folder))
			break;
		result = git_odb_add_disk_alternate(*out, folder);
	}
	return result;
}

int reader_open_repos(const struct reader *reader, struct reading *reading, struct err *err)
{
	if (libgit_open(SANDBOX_CLONE_DIR, &reading->draft.clone, err) < 0)
		return -1;
	/* Git verified every object's hash when it was pushed. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
	if (!reader->needs_checkout_objects)
		return 0;
	/* Open only the object folders, since libgit2 cannot open every kind of checkout. */
	if (open_folders(CHECKOUT_OBJECTS, &reading->checkout_objects) < 0)
		return err_git(err, "cannot open the checkout's objects");
	if (open_folders(TAKEN_OBJECTS, &reading->taken_objects) < 0)
		return err_git(err, "cannot open what earlier picks took");
	return 0;
}
