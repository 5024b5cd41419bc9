#include "images/guest/system/identity.h"

#include <limits.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"

#define MACHINE_ID_BYTES 16
#define DEFAULT_LOCALE "LANG=C.UTF-8\n"

static int write_machine_id(const char *etc_dir, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/machine-id", etc_dir);
	AUTO(buf_free) struct buf text = { 0 };
	unsigned char id[MACHINE_ID_BYTES];
	struct stat st;

	/* Images ship it empty, or with the word "uninitialized". */
	if (stat(path, &st) == 0 && st.st_size >= 2 * (off_t)sizeof(id))
		return 0;
	/* It is no secret, so no launch should wait for entropy. */
	if (getrandom(id, sizeof(id), GRND_INSECURE) < 0)
		return err_sys(err, "cannot make a machine id");
	for (size_t i = 0; i < sizeof(id); i++)
		buf_printf(&text, "%02x", id[i]);
	buf_puts(&text, "\n");
	return file_write(path, text.data, text.len, 0444, err);
}

/* For `su -`, and for packages that read it: PostgreSQL would make its cluster in ASCII. */
static int write_locale(const char *etc_dir, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/default/locale", etc_dir);

	if (file_exists(path) ||
	    file_write(path, DEFAULT_LOCALE, strlen(DEFAULT_LOCALE), 0644, err) == 0)
		return 0;
	return err->code == ENOENT ? 0 : -1;
}

int identity_complete(const char *etc_dir, struct err *err)
{
	AUTO_FREE char *mtab = xasprintf("%s/mtab", etc_dir);

	if (symlink("../proc/self/mounts", mtab) < 0 && errno != EEXIST)
		return err_sys(err, "cannot create %s", mtab);
	return write_machine_id(etc_dir, err) < 0 ? -1 : write_locale(etc_dir, err);
}

void identity_forget_machine(const char *etc_dir)
{
	AUTO_FREE char *path = xasprintf("%s/machine-id", etc_dir);
	struct err ignored;

	file_write(path, "", 0, 0444, &ignored);
}

/* UTC is what an image has when nobody chose. */
static bool has_chosen_zone(const char *localtime)
{
	char target[PATH_MAX] = "";

	if (readlink(localtime, target, sizeof(target) - 1) < 0)
		return errno != ENOENT;
	return !str_ends_with(target, "/UTC");
}

int identity_set_time_zone(const char *etc_dir, const char *zones_dir, const char *zone,
			   struct err *err)
{
	AUTO_FREE char *rules = xasprintf("%s/%s", zones_dir, zone);
	AUTO_FREE char *localtime = xasprintf("%s/localtime", etc_dir);
	AUTO_FREE char *name_file = xasprintf("%s/timezone", etc_dir);
	AUTO_FREE char *line = xasprintf("%s\n", zone);

	if (has_chosen_zone(localtime) || !file_exists(rules))
		return 0;
	unlink(localtime);
	if (symlink(rules, localtime) < 0)
		return err_sys(err, "cannot create %s", localtime);
	/* Debian 12 and older have the name there too, and Java believes it. */
	return file_exists(name_file) ? file_write(name_file, line, strlen(line), 0644, err) : 0;
}
