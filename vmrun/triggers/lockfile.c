/* The hosts that a lockfile names. Every format spells them as URLs, so none is parsed. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/triggers/manifests.h"
#include "vmrun/triggers/table.h"

#define HOST_MAX 255

/* Takes "://", also as JSON may escape it, or the "git@" of an address for ssh. */
static bool take_opening(struct cursor *in)
{
	static const char *const openings[] = { "://", ":\\/\\/", "git@" };
	struct cursor taken;

	for (size_t i = 0; i < ARRAY_LEN(openings); i++)
		if (*in->at == *openings[i] && in->left >= strlen(openings[i]) &&
		    memcmp(in->at, openings[i], strlen(openings[i])) == 0)
			return cursor_bytes(in, strlen(openings[i]), &taken);
	return false;
}

/* The next host, which the caller frees, or NULL. */
static char *next_host(struct cursor *in)
{
	struct buf host = { 0 };
	char c;

	while (in->left > 0 && !take_opening(in))
		cursor_copy(in, &c, 1);
	if (in->left == 0)
		return NULL;
	while (cursor_copy(in, &c, 1) && !strchr("/\"' \t\r\n?#", c)) {
		if (c ==
		    '@') /* what came before was a user's name, however like a host it looked */
			buf_truncate(&host, 0);
		else if (host.len < HOST_MAX && c != '\\')
			buf_append(&host, &c, 1);
	}
	return buf_take(&host);
}

char *manifests_compare_hosts(struct cursor old, struct cursor new)
{
	AUTO(table_free) struct table known = { 0 };
	struct buf text = { 0 };

	for (char *host; (host = next_host(&old)); free(host))
		if (table_get(&known, host).len == 0)
			table_add(&known, host, 0);
	for (char *host; (host = next_host(&new)); free(host)) {
		if (table_get(&known, host).len > 0)
			continue;
		table_add(&known, host, 0);
		if (text.len < HOST_MAX)
			buf_printf(&text, "%s%s", text.len > 0 ? ", " : "now downloads from ",
				   *host ? host : "a local file");
		else if (text.data[text.len - 1] != '.')
			buf_puts(&text, ", ...");
	}
	return text.data;
}
