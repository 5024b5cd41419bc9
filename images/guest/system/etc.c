#include "images/guest/system/etc.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/os/file.h"

#define ETC_FILE_MAX (16 << 20)

/* By Debian's custom, the address of the machine's own name. */
#define OWN_ADDRESS "127.0.1.1"
#define LOCALHOST_LINES "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n"
#define GIT_LINES                                                                                  \
	"[safe]\n\tdirectory = *\n[user]\n\tname = vmrun agent\n\temail = agent@vmrun.invalid\n"

typedef void edit_fn(struct buf *edited, const struct buf *old, const char *value);

static int edit_file(const char *dir, const char *name, edit_fn *edit, const char *value,
		     struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	AUTO(buf_free) struct buf old = { 0 };
	AUTO(buf_free) struct buf edited = { 0 };

	if (file_read(path, ETC_FILE_MAX, &old, err) < 0 && err->code != ENOENT)
		return -1;
	edit(&edited, &old, value);
	if (str_eq(buf_str(&edited), buf_str(&old)))
		return 0;
	return file_write(path, edited.data, edited.len, 0644, err);
}

static void replace_with_line(struct buf *edited, const struct buf *old, const char *line)
{
	(void)old;
	buf_printf(edited, "%s\n", line);
}

static void add_once(struct buf *edited, const struct buf *old, const char *lines)
{
	if (!strstr(buf_str(old), lines))
		buf_puts(edited, lines);
	buf_append(edited, old->data, old->len);
}

static void name_own_address(struct buf *edited, const struct buf *old, const char *name)
{
	AUTO(strv_free) struct strv lines = { 0 };

	if (!strstr(buf_str(old), "localhost"))
		buf_puts(edited, LOCALHOST_LINES);
	strv_split(&lines, old->data, old->len, '\n');
	for (size_t i = 0; i < lines.len; i++)
		if (!str_after(lines.items[i], OWN_ADDRESS "\t"))
			buf_printf(edited, "%s\n", lines.items[i]);
	buf_printf(edited, OWN_ADDRESS "\t%s\n", name);
}

int etc_set_hostname(const char *etc_dir, const char *name, const char *fqdn, struct err *err)
{
	AUTO_FREE char *names = fqdn && !str_eq(fqdn, name) ? xasprintf("%s %s", fqdn, name) : NULL;

	if (edit_file(etc_dir, "hosts", name_own_address, names ?: name, err) < 0)
		return -1;
	return edit_file(etc_dir, "hostname", replace_with_line, name, err);
}

int etc_set_up_git(const char *etc_dir, struct err *err)
{
	return edit_file(etc_dir, "gitconfig", add_once, GIT_LINES, err);
}
