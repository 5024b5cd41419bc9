#include "images/guest/system/boot_files.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/say.h"

/* Not dir_make(), whose syncs would cost journal commits. A failure shows when path is created. */
static void make_parents(const char *path)
{
	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		AUTO_FREE char *parent = xstrndup(path, slash - path);

		mkdir(parent, 0755);
	}
}

static int install(const char *store, const char *path, const char *text, struct err *err)
{
	AUTO_FREE char *stored = xasprintf("%s%s", store, path);

	make_parents(stored);
	if (file_write(stored, text, strlen(text), str_after(text, "#!") ? 0755 : 0644, err) < 0)
		return -1;
	make_parents(path);
	if (symlink(stored, path) < 0 && errno != EEXIST)
		return err_sys(err, "cannot create %s", path);
	return 0;
}

void boot_files_install(const struct msg *request, const char *store)
{
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv texts = { 0 };
	struct err err;

	msg_get_list(request, "boot_file", &paths);
	msg_get_list(request, "boot_text", &texts);
	for (size_t i = 0; i < paths.len && i < texts.len; i++)
		if (install(store, paths.items[i], texts.items[i], &err) < 0)
			say("warning: %s", err.text);
}
