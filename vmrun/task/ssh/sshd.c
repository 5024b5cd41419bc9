#include "vmrun/task/ssh/sshd.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/digest/digest.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/store/stage.h"
#include "vmrun/task/layers/build_vm.h"
#include "vmrun/task/layers/step.h"
#include "vmrun/task/settings/settings.h"
#include "vmrun/vm/host/kvm.h"

#define LEND_TIMEOUT_MS (5 * 60 * 1000)
#define BUILD_MEMORY_BYTES GIB

/* The link appears only once all is unpacked. Of two connections at once, the first makes it. */
static const char unpack_script[] = "dir=$(mktemp -d " SSHD_DIR ".XXXXXX) && chmod 755 \"$dir\" &&"
				    "tar -xmf - -C \"$dir\" && ln -sn \"$dir\" " SSHD_DIR " ||"
				    "{ rm -rf \"$dir\"; test -x " SSHD_SERVE "; }";

struct packing {
	const char *script;
	struct steps install;
	struct step_run run;
};

static void packing_free(struct packing *packing)
{
	steps_free(&packing->install);
	step_end(&packing->run);
}

static int run_step(struct control *control, struct step_run *run, const struct step *step,
		    struct err *err)
{
	AUTO_FD int stream = control_open_guest(control, err);

	if (stream < 0)
		return -1;
	return step_run(run, stream, step, err) < 0 ? control_explain(control, err) : 0;
}

/* input may be NULL. */
static int run_script(struct control *control, struct step_run *run, const char *script,
		      const struct buf *input, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };

	strv_extend(&argv, ARGV("sh", "-c", script, "sh", SSHD_DIR, GUEST_USER));
	return run_step(control, run,
			&(struct step){ .argv = argv, .input = input ? *input : (struct buf){ 0 } },
			err);
}

static int install_and_pack(struct control *control, void *context, struct err *err)
{
	struct packing *packing = context;
	struct buf *archive = take_ptr(&packing->run.output);

	if (run_step(control, &packing->run, &packing->install.items[0], err) < 0)
		return -1;
	packing->run.output = archive;
	return run_script(control, &packing->run, packing->script, NULL, err);
}

static int plan_install(struct steps *out, struct err *err)
{
	AUTO(recipe_free) struct recipe recipe = { .name = xstrdup("sshd") };

	/* Without the last, apt would install all of systemd. */
	strv_extend(&recipe.packages,
		    ARGV("openssh-server", "libnss-wrapper", "systemd-standalone-sysusers"));
	return steps_from_recipe(&recipe, out, err);
}

static int choose_accel(struct build_options *options, struct err *err)
{
	AUTO(settings_free) struct settings settings = { 0 };

	if (settings_add_user_file(&settings, options->places, err) < 0)
		return -1;
	return kvm_choose(settings_text(&settings, SETTING_ACCEL), &options->kvm, err);
}

/* Runs script in a VM on the default image, whose folder goes in dir. */
static int pack(const struct places *places, const char *script, const char *dir,
		struct buf *archive, struct err *err)
{
	AUTO(packing_free)
	struct packing packing = { .script = script,
				   .run = { .output = archive, .output_max = SSHD_ARCHIVE_MAX } };
	AUTO(image_free) struct image base = { 0 };
	struct build_options options = { .places = places };
	struct build_job job = { .parent = &base,
				 .env = &base.env,
				 .allow_advice = "apt would need",
				 .memory_bytes = BUILD_MEMORY_BYTES,
				 .work = install_and_pack,
				 .context = &packing };
	AUTO_FREE char *disk = NULL;

	if (choose_accel(&options, err) < 0 || plan_install(&packing.install, err) < 0 ||
	    image_ensure_default(places->data, &base, err) < 0 ||
	    step_begin(&packing.run, "fetching an sshd for tasks; this happens once", err) < 0)
		return -1;
	job.allow = &packing.install.items[0].allow;
	job.disk_bytes = base.root_bytes + GIB;
	disk = build_vm_run(&options, &job, dir, err);
	if (disk)
		return 0;
	step_show_output(&packing.run);
	return err_wrap(err, "cannot fetch an sshd");
}

/* The archive is named after the script that packed it, and replaces any other. */
static int load_archive(const struct places *places, struct buf *archive, struct err *err)
{
	AUTO_FREE char *script_path = program_libexec("pack-sshd.sh", err);
	AUTO_FREE char *dir = xasprintf("%s/sshd", places->data);
	AUTO(stage_close) struct stage stage = { 0 };
	AUTO(buf_free) struct buf script = { 0 };
	AUTO_FREE char *path = NULL;
	char hash[DIGEST_HEX_LEN + 1];

	if (!script_path || file_read(script_path, MIB, &script, err) < 0 ||
	    stage_open(places->data, "sshd", &stage, err) < 0)
		return -1;
	digest_hex(script.data, script.len, hash, DIGEST_HEX_LEN);
	path = xasprintf("%s/%s.tar", dir, hash);
	if (file_exists(path))
		return file_read(path, SSHD_ARCHIVE_MAX, archive, err);
	if (pack(places, script.data, stage.dir, archive, err) < 0 || dir_remove(dir, err) < 0 ||
	    dir_make(dir, 0700, err) < 0)
		return -1;
	return file_replace(path, archive->data, archive->len, err);
}

int sshd_lend(const struct places *places, struct control *control, struct err *err)
{
	AUTO(step_end) struct step_run run = { .timeout_ms = LEND_TIMEOUT_MS };
	AUTO(buf_free) struct buf archive = { 0 };

	if (run_script(control, &run, "test -x " SSHD_SERVE, NULL, err) == 0)
		return 0;
	if (load_archive(places, &archive, err) < 0)
		return -1;
	if (run_script(control, &run, unpack_script, &archive, err) == 0)
		return 0;
	step_show_output(&run);
	err_prepend(err, "cannot unpack an sshd in the guest");
	return err_hint(err, "Its image needs sh and tar, and %s must be free in /run.",
			units_size(archive.len).text);
}
