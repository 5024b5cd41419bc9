/*
 * vmrun-import DATA_DIR NAME FILE kvm|tcg [if-missing]: makes an image of FILE, which is not
 * trusted and may be a registry's reference, and prints its id. `vmrun image import` becomes this
 * program, so that vmrun need not load libguestfs.
 *
 * With if-missing, a launch runs it as helper_run() does, and it leaves an image of that name
 * alone.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "images/import/fetch.h"
#include "images/import/target.h"
#include "images/import/worker.h"
#include "images/store/registry_ref.h"
#include "images/store/stage.h"

struct request {
	const char *data_dir;
	const char *name;
	const char *path;
	const char *origin; /* for the image's record */
	bool kvm;
	bool is_for_launch;
};

static int open_file(const char *path, struct span *out, struct err *err)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return err_sys(err, "cannot open it");
	if (!S_ISREG(st.st_mode)) {
		err_set(err, "it is not a regular file");
		return err_hint(err,
				"Archive a folder with tar, or save a stream to a file, first.");
	}
	*out = (struct span){ .fd = fd, .len = st.st_size };
	return take_fd(&fd);
}

static int make_image(const struct request *request, const struct conversion *job,
		      const struct image *base, const struct stage *stage, struct err *err)
{
	const struct workspace workspace = {
		.kernel = base->kernel,
		.root = base->kernel_root,
		.overlay = request->path,
		.scratch_dir = stage->dir,
	};
	AUTO_FREE char *root = xasprintf("%s/" TARGET_NAME, stage->dir);
	AUTO(image_free) struct image image = { 0 };
	AUTO(strv_free) struct strv env = { 0 };
	sigset_t stop_signals;

	/* Block these signals until the stage is removed. */
	sigemptyset(&stop_signals);
	sigaddset(&stop_signals, SIGHUP);
	sigaddset(&stop_signals, SIGINT);
	sigaddset(&stop_signals, SIGQUIT);
	sigaddset(&stop_signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop_signals, NULL);
	if (worker_run(&workspace, *job, &stop_signals, &env, err) < 0 ||
	    stage_publish_root(stage, root, request->name, request->origin, &env, base, &image,
			       err) < 0)
		return -1;
	if (request->is_for_launch)
		return 0;
	say("imported %s. Next: vmrun run --image %s", request->name, request->name);
	if (puts(image.id) < 0 || fflush(stdout) != 0)
		return err_sys(err, "cannot print the image's id");
	return 0;
}

static int import(const struct request *request, struct err *err)
{
	AUTO_FREE char *key = xasprintf("import-%s", request->name);
	struct conversion job = { .kvm = request->kvm };
	AUTO_FD int file = open_file(request->path, &job.file, err);
	AUTO(image_free) struct image base = { 0 };
	AUTO(stage_close) struct stage stage = { 0 };

	if (file < 0 || format_detect(job.file, &job.format, err) < 0 ||
	    image_ensure_default(request->data_dir, &base, err) < 0 ||
	    stage_open(request->data_dir, key, &stage, err) < 0)
		return -1;
	return make_image(request, &job, &base, &stage, err);
}

static int import_from_registry(struct request request, struct err *err)
{
	AUTO_FREE char *key = xasprintf("fetch-%s", request.name);
	AUTO(stage_close) struct stage stage = { 0 };
	AUTO(image_free) struct image image = { 0 };
	AUTO_FREE char *archive = NULL;
	AUTO_FREE char *pinned = NULL;
	int found;

	if (registry_ref_check(request.path, err) < 0 ||
	    stage_open(request.data_dir, key, &stage, err) < 0)
		return -1;
	/* Another launch may have fetched it while we waited for the stage. */
	found = request.is_for_launch ? image_find(request.data_dir, request.name, &image, err) : 0;
	if (found != 0)
		return found < 0 ? -1 : 0;
	archive = xasprintf("%s/archive", stage.dir);
	pinned = fetch_archive(request.path, stage.dir, archive, err);
	if (!pinned)
		return -1;
	request.path = archive;
	request.origin = pinned;
	return import(&request, err);
}

static int run(const struct request *request, struct err *err)
{
	if (fd_ensure_standard_streams(err) < 0)
		return -1;
	return registry_ref_is(request->path) ? import_from_registry(*request, err)
					      : import(request, err);
}

int main(int argc, char **argv)
{
	struct request request;
	struct err err;
	sigset_t mask;
	int result;

	if (argc != 5 && argc != 6) {
		fputs("usage: vmrun-import DATA_DIR NAME FILE kvm|tcg [if-missing]\n", stderr);
		return 2;
	}
	request = (struct request){ argv[1],
				    argv[2],
				    argv[3],
				    .origin = argv[2],
				    .kvm = str_eq(argv[4], "kvm"),
				    .is_for_launch = argc == 6 };
	program_invocation_short_name = (char *)"vmrun";
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_BLOCK, NULL, &mask);
	result = run(&request, &err);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	if (result == 0)
		return 0;
	if (request.is_for_launch) {
		puts(err.text);
		return 1;
	}
	err_prepend(&err, "cannot import %s", request.path);
	return say_failure(&err, 1);
}
