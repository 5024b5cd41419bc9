#include "vmrun/vm/host/qemu.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/wire/msg.h"

#define CREATE_TIMEOUT_MS 60000
#define IMG_PROGRAM "qemu-img"
#define IMG_PACKAGE "qemu-utils"

/* Some systems call the emulator qemu-kvm, and may keep it outside PATH. */
static char *find_emulator(struct err *err)
{
	const char *unlisted = "/usr/libexec/qemu-kvm";
	struct err ignored;
	char *path = program_find(QEMU_PROGRAM, QEMU_PACKAGE, err)
			     ?: program_find("qemu-kvm", QEMU_PACKAGE, &ignored);

	return path || access(unlisted, X_OK) < 0 ? path : xstrdup(unlisted);
}

int qemu_check(struct err *err)
{
	static const struct program_need needs[] = {
		{ QEMU_PROGRAM, QEMU_PACKAGE },
		{ IMG_PROGRAM, IMG_PACKAGE },
		{ 0 },
	};
	AUTO_FREE char *emulator = find_emulator(err);

	return program_check_all(emulator ? needs + 1 : needs, err);
}

/* Adds the firmware files and not the folder, since a wrapper's -L can name any folder. */
static void add_firmware_in(const char *dir, struct installed *qemu)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (dir_list(dir, &names, &ignored) < 0)
		return;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);

		if (str_ends_with(path, ".bin") || str_ends_with(path, ".rom"))
			installed_add_file(qemu, path);
	}
}

int qemu_examine(struct installed *out, struct err *err)
{
	/* Its monitor may greet us before the accelerator is loaded, but obeys only after. */
	const struct installed_greeting greeting = {
		.args = ARGV("-machine", "none", "-no-user-config", "-nodefaults", "-display",
			     "none", "-qmp", "stdio"),
		.input = "{\"execute\": \"qmp_capabilities\"}\n",
		.answer = "\"return\"",
	};
	AUTO_FREE char *path = find_emulator(err);
	AUTO(strv_free) struct strv firmware_dirs = { 0 };

	if (!path || installed_examine(path, &greeting, out, err) < 0)
		return -1;
	if (out->files.len > 0 && installed_ask(out, ARGV("-L", "help"), &firmware_dirs, err) < 0)
		return -1;
	for (size_t i = 0; i < firmware_dirs.len; i++)
		add_firmware_in(firmware_dirs.items[i], out);
	return 0;
}

int qemu_write_examined(const char *path, const struct installed *qemu, struct err *err)
{
	AUTO(msg_free) struct msg fields = { 0 };

	msg_add_list(&fields, "argv", strv_array(&qemu->argv));
	msg_add_list(&fields, "env", strv_array(&qemu->env));
	msg_add_list(&fields, "files", strv_array(&qemu->files));
	return file_write(path, fields.body.data, fields.body.len, 0400, err);
}

int qemu_read_examined(const char *path, struct installed *out, struct err *err)
{
	AUTO(msg_free) struct msg fields = { 0 };

	if (file_read(path, MSG_BODY_MAX, &fields.body, err) < 0)
		return -1;
	msg_get_list(&fields, "argv", &out->argv);
	msg_get_list(&fields, "env", &out->env);
	msg_get_list(&fields, "files", &out->files);
	return out->argv.len > 0 ? 0 : err_set(err, "%s names no program", path);
}

int qemu_create_overlay(const char *path, const char *backing, const char *backing_format,
			uint64_t bytes, const struct strv *env, struct err *err)
{
	AUTO_FREE char *qemu_img = program_find(IMG_PROGRAM, IMG_PACKAGE, err);
	AUTO_FREE char *size = xasprintf("%" PRIu64, bytes);
	AUTO(capture_free) struct capture io = { .timeout_ms = CREATE_TIMEOUT_MS };
	const struct spawn spawn = {
		.argv = ARGV(qemu_img, "create", "-q", "-f", "qcow2", "-u", "-b", backing, "-F",
			     backing_format, path, size),
		.env = strv_array(env),
	};

	if (!qemu_img || spawn_check(&spawn, &io, err) < 0)
		return err_wrap(err, "cannot create the VM's disk");
	return 0;
}
