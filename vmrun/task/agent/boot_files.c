#include "vmrun/task/agent/boot_files.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text/units.h"
#include "common/wire/guest.h"

#define SCRIPTS_DIR "agent-scripts"
#define GUEST_SCRIPTS_DIR "/run/vmrun/agent"

static void add(struct msg *out, const char *path, const char *text)
{
	msg_add(out, "boot_file", path);
	msg_add(out, "boot_text", text);
}

static int check_path(const char *path, struct err *err)
{
	if (path[0] != '/' || str_ends_with(path, "/") || str_ends_with(path, "/..") ||
	    strstr(path, "/../") || path_is_within(path, GUEST_HOME)) {
		err_set(err, "expected a file's full path, outside the home folder");
		return err_hint(err, "A file for the home folder goes under 'image', in 'files'.");
	}
	return 0;
}

int boot_files_parse(const struct node *map, struct msg *out, struct err *err)
{
	if (map->kind == NODE_NULL)
		return 0;
	if (map->kind != NODE_MAP || map->len > BOOT_FILES_MAX) {
		err_set(err, "expected up to %d lines of the form 'PATH: TEXT'", BOOT_FILES_MAX);
		return node_blame(map, err);
	}
	for (const struct node *file = map->items; file < map->items + map->len; file++) {
		const char *text = "";

		if (node_text(file, &text, err) < 0)
			return -1;
		if (check_path(file->key, err) < 0)
			return node_blame(file, err);
		add(out, file->key, text);
	}
	if (out->body.len <= BOOT_FILES_BYTES_MAX)
		return 0;
	err_set(err, "the files may hold %s in all", units_size(BOOT_FILES_BYTES_MAX).text);
	err_hint(err, "Put large ones under 'image', in 'files'.");
	return node_blame(map, err);
}

int boot_files_add_scripts(struct msg *out, struct err *err)
{
	AUTO_FREE char *dir = program_libexec(SCRIPTS_DIR, err);
	AUTO(strv_free) struct strv names = { 0 };

	if (!dir || dir_list(dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *source = xasprintf("%s/%s", dir, names.items[i]);
		AUTO_FREE char *path = xasprintf(GUEST_SCRIPTS_DIR "/%s", names.items[i]);
		AUTO(buf_free) struct buf text = { 0 };

		if (file_read(source, BOOT_FILES_BYTES_MAX, &text, err) < 0)
			return -1;
		add(out, path, buf_str(&text));
	}
	return 0;
}
