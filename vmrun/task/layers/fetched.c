#include "vmrun/task/layers/fetched.h"

#include "common/base/cleanup.h"
#include "common/os/program.h"
#include "images/store/helper.h"
#include "images/store/registry_ref.h"

static int run_import(const struct build_options *options, const char *name, const char *ref,
		      struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-import", err);
	const struct spawn spawn = {
		.argv = ARGV(program, options->places->data, name, ref,
			     options->kvm ? "kvm" : "tcg", "if-missing"),
		.fds = { SPAWN_NULL },
		.fd_count = 1,
	};

	return program && helper_run(spawn, err) == 0 ? 0 : -1;
}

int fetched_open(const struct build_options *options, const char *ref, struct image *out,
		 struct err *err)
{
	AUTO_FREE char *name = NULL;
	int found;

	if (registry_ref_check(ref, err) < 0)
		return -1;
	name = registry_ref_image_name(ref);
	found = image_find(options->places->data, name, out, err);
	if (found == 0 && run_import(options, name, ref, err) < 0)
		return err_wrap(err, "cannot import %s", ref);
	if (found == 0)
		found = image_find(options->places->data, name, out, err);
	if (found == 0)
		return err_set(err, "the image %s has just been removed", name);
	return found < 0 ? -1 : 0;
}
