/* Where a lockfile downloads from. Every format spells its hosts as URLs, so none is parsed. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/review/triggers/manifests.h"

#define HOST_MAX 255
#define MODULES "node_modules/"
#define SPACES "\"' \t\r\n"

/*
 * Whether what follows "git@" is HOST:PATH. It may also be the version of a package whose name ends
 * in "git": "3.27.0:", "^3.27.0" or "npm:3.27.0".
 */
static bool is_ssh_address(struct cursor in)
{
	AUTO_FREE char *text = xstrndup(in.at, MIN(in.left, HOST_MAX + 2));
	char *colon = text + strcspn(text, SPACES ":/()");

	if (*colon != ':' || strchr(SPACES, colon[1]))
		return false;
	*colon = '\0';
	return !patterns_match_word(text,
				    ARGV("npm", "workspace", "patch", "file", "link", "https"));
}

/* Takes "://", also as JSON may escape it, or the "git@" of an address for ssh. */
static bool take_opening(struct cursor *in)
{
	struct cursor rest = *in;

	return cursor_skip_text(in, "://") || cursor_skip_text(in, ":\\/\\/") ||
	       (cursor_skip_text(&rest, "git@") && is_ssh_address(rest) &&
		cursor_skip_text(in, "git@"));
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
	while (cursor_copy(in, &c, 1) && !strchr(SPACES "/?#", c)) {
		/* What came before was a user's name, however like a host it looked. */
		if (c == '@')
			buf_truncate(&host, 0);
		else if (host.len < HOST_MAX && c != '\\')
			buf_append(&host, &c, 1);
	}
	return buf_take(&host);
}

char *manifests_compare_hosts(struct cursor old, struct cursor new)
{
	AUTO(strset_free) struct strset known = { 0 };
	struct buf text = { 0 };

	for (char *host; (host = next_host(&old)); free(host))
		strset_add(&known, host);
	for (char *host; (host = next_host(&new)); free(host)) {
		if (!strset_add(&known, host))
			continue;
		if (text.len < HOST_MAX)
			buf_printf(&text, "%s%s", text.len > 0 ? ", " : "now downloads from ",
				   *host ? host : "a local file");
		else if (text.data[text.len - 1] != '.')
			buf_puts(&text, ", ...");
	}
	return text.data;
}

/* Whether url is REGISTRY/NAME/-/FILE, as npm's registries have it. */
static bool is_tarball_of(const char *url, const char *name)
{
	AUTO_FREE char *middle = xasprintf("/%s/-/", name);
	const char *at = strstr(url, middle), *scope = strstr(url, "/@");

	return at && strstr(url, "/-/") > at && (!scope || scope >= at) && !strstr(url, "..") &&
	       !strpbrk(url, "?#%\\\t\r\n");
}

/* npm installs whatever "resolved" names, under the name of its place. */
char *manifests_compare_tarballs(json_t *old, json_t *new)
{
	const char *place;
	json_t *entry;

	json_object_foreach(json_object_get(new, "packages"), place, entry) {
		json_t *before = json_object_get(json_object_get(old, "packages"), place);
		json_t *url = json_object_get(entry, "resolved");
		const char *name = place;

		for (const char *at; (at = strstr(name, MODULES));)
			name = at + strlen(MODULES);
		if (json_is_string(url) && !json_equal(url, json_object_get(before, "resolved")) &&
		    !is_tarball_of(json_string_value(url), name))
			return xasprintf("%.*s now comes from %.*s", HOST_MAX, name, HOST_MAX,
					 json_string_value(url));
	}
	return NULL;
}
