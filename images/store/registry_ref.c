#include "images/store/registry_ref.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/str.h"
#include "common/digest/digest.h"

#define REF_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:/@"
#define NAME_STEM_MAX 40
#define NAME_HASH_LEN 16

bool registry_ref_is(const char *text)
{
	return str_after(text, REGISTRY_REF_START);
}

int registry_ref_check(const char *ref, struct err *err)
{
	const char *host = str_after(ref, REGISTRY_REF_START) ?: "";
	size_t host_len = strcspn(host, "/@");
	/* As Docker tells a host from the first part of a name. */
	bool has_host = strcspn(host, ".:") < host_len || str_after(host, "localhost/");

	if (has_host && host[host_len] == '/' && isalnum((unsigned char)host[host_len + 1]) &&
	    !host[strspn(host, REF_BYTES)] && strlen(ref) <= REGISTRY_REF_MAX)
		return 0;
	/* It is not quoted, since it may hold a password. */
	err_set(err, "expected " REGISTRY_REF_START "HOST/NAME[:TAG], of at most %d bytes",
		REGISTRY_REF_MAX);
	return err_hint(err, "For Docker Hub's node:22, that is docker://docker.io/node:22.");
}

char *registry_ref_image_name(const char *ref)
{
	char hash[NAME_HASH_LEN + 1];
	struct buf name = { 0 };

	for (const char *c = basename(ref); *c && *c != '@' && name.len < NAME_STEM_MAX; c++)
		buf_printf(&name, "%c", isalnum((unsigned char)*c) ? tolower(*c) : '-');
	digest_hex(ref, strlen(ref), hash, NAME_HASH_LEN);
	buf_printf(&name, "-%s", hash);
	return buf_take(&name);
}

char *registry_ref_pin(const char *ref, const char *sha256)
{
	const char *last = basename(ref);

	return xasprintf("%.*s@sha256:%s", (int)(last + strcspn(last, ":@") - ref), ref, sha256);
}
