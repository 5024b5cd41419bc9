#include "images/import/accounts.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/wire/guest.h"

/* In both tables, the number is the third field. */
static bool has_number(const char *line, unsigned long number)
{
	const char *colon = strchr(line, ':');

	colon = colon ? strchr(colon + 1, ':') : NULL;
	return colon && strtoul(colon + 1, NULL, 10) == number;
}

static void edit(struct buf *out, const struct buf *table, const char *root, const char *entry,
		 unsigned long number)
{
	AUTO(strv_free) struct strv lines = { 0 };
	bool placed = false;

	strv_split(&lines, table->data, table->len, '\n');
	if (lines.len == 0)
		strv_push(&lines, root);
	for (size_t i = 0; i < lines.len; i++) {
		if (!placed && has_number(lines.items[i], number)) {
			buf_printf(out, "%s\n", entry);
			placed = true;
		}
		if (!str_after(lines.items[i], GUEST_USER ":"))
			buf_printf(out, "%s\n", lines.items[i]);
	}
	if (!placed)
		buf_printf(out, "%s\n", entry);
}

void accounts_edit_passwd(struct buf *out, const struct buf *table, const char *shell)
{
	/* "*" is no password. With "x", PAM would want an entry in /etc/shadow too. */
	AUTO_FREE char *entry =
		xasprintf(GUEST_USER ":*:%d:%d::" GUEST_HOME ":%s", GUEST_UID, GUEST_GID, shell);

	edit(out, table, "root:*:0:0::/root:/bin/sh", entry, GUEST_UID);
}

void accounts_edit_group(struct buf *out, const struct buf *table)
{
	AUTO_FREE char *entry = xasprintf(GUEST_USER ":*:%d:", GUEST_GID);

	edit(out, table, "root:*:0:", entry, GUEST_GID);
}
