#include "vmrun/state/project/transfer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"

int transfer_scratch(const struct project *project, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/scratch-XXXXXX", project->dir);
	int fd = open(project->dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0)
		return fd;
	/* Not every file system has O_TMPFILE. */
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return err_sys(err, "cannot create a file in %s", project->dir);
	unlink(path);
	return fd;
}

int transfer_list(const struct project *project, const struct git *from, const char *const *options,
		  const char *revs, int list, struct err *err)
{
	AUTO(strv_free) struct strv args = { 0 };
	AUTO_FD int input = transfer_scratch(project, err);

	if (input < 0)
		return -1;
	if (fd_write_all(input, revs, strlen(revs)) < 0)
		return err_sys(err, "cannot write in %s", project->dir);
	strv_extend(&args, ARGV("rev-list", "--ignore-missing"));
	strv_extend(&args, options);
	strv_push(&args, "--stdin");
	/* A partial clone may lack files but no commit, which git excuses too from 2.43 on. */
	if (strv_contains(&args, "--missing=allow-any") &&
	    git_run_files(from, ARGV("rev-list", "--ignore-missing", "--quiet", "--stdin"), input,
			  SPAWN_NULL, err) < 0)
		return -1;
	return git_run_files(from, strv_array(&args), input, list, err);
}

int transfer_pack(const struct git *from, int list, int pack, struct err *err)
{
	return git_run_files(from,
			     ARGV("pack-objects", "--quiet", "--stdout", "--delta-base-offset"),
			     list, pack, err);
}

int transfer_copy(const struct project *project, const struct git *from, const char *revs,
		  const struct git *to, struct err *err)
{
	const char *missing =
		project_is_partial(project) ? "--missing=allow-any" : "--missing=error";
	AUTO_FD int list = transfer_scratch(project, err);
	AUTO_FD int pack = transfer_scratch(project, err);

	if (list < 0 || pack < 0 ||
	    transfer_list(project, from, ARGV("--objects", missing), revs, list, err) < 0)
		return -1;
	if (transfer_is_empty(list))
		return 0;
	if (transfer_pack(from, list, pack, err) < 0)
		return -1;
	return git_run_files(to, ARGV("index-pack", "--stdin"), pack, SPAWN_NULL, err);
}

int transfer_to_task(const struct project *project, const struct git *from, const char *revs,
		     const char *task, struct err *err)
{
	AUTO_FREE char *objects = project_task_objects(project, task);
	AUTO_FREE char *packs = xasprintf("%s/pack", objects);
	AUTO(git_free) struct git to = { 0 };

	git_for_store(project->base_store, &to);
	strv_push_owned(&to.env, xasprintf("GIT_OBJECT_DIRECTORY=%s", objects));
	return transfer_copy(project, from, revs, &to, err) < 0 ? -1 : file_sync(packs, err);
}

bool transfer_is_empty(int file)
{
	struct stat st;

	return fstat(file, &st) == 0 && st.st_size == 0;
}
