#include "bridge/broker/target.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/net/url.h"
#include "common/text/escape.h"

/* Lenient servers end a path at a NUL, and read an overlong sequence as a dot or a slash. */
static bool is_text(const char *path, size_t len)
{
	while (len > 0) {
		uint32_t code_point;
		size_t step = utf8_decode(path, len, &code_point);

		if (step == 0 || code_point < ' ')
			return false;
		path += step;
		len -= step;
	}
	return true;
}

/* Some servers also split at a backslash, and drop a segment's spaces and ";parameters". */
static bool has_dot_segment(const char *path)
{
	while ((path = strpbrk(path, "/\\"))) {
		size_t len = strspn(++path, ". ");

		if (memchr(path, '.', len) && strchr("/\\;?#", path[len]))
			return true;
	}
	return false;
}

static int check_path(char *path, struct err *err)
{
	for (int layer = 0; layer <= TARGET_DECODINGS_MAX; layer++) {
		size_t len = strlen(path);
		size_t decoded_len;

		if (path[1] == '/' || path[1] == '\\')
			return err_set(err, "the path starts with two slashes");
		if (has_dot_segment(path))
			return err_set(err, "the path has a '.' or '..' segment");
		if (strcasestr(path, "%u00"))
			return err_set(err, "the path has a '%%u' escape");
		decoded_len = url_decode(path);
		if (decoded_len == len)
			return 0;
		if (!is_text(path, decoded_len))
			return err_set(err,
				       "the path encodes a control character or invalid UTF-8");
	}
	return err_set(err, "the path is encoded more than %d times", TARGET_DECODINGS_MAX);
}

int target_check(const char *target, struct err *err)
{
	AUTO_FREE char *path = xstrndup(target, strcspn(target, "?"));

	/* After this slash, no '@', ':' or '.' can be read as part of the host. */
	if (target[0] != '/')
		return err_set(err, "the request must name a path that starts with '/', not a URL");
	for (const char *at = target; *at; at++)
		if (!isgraph((unsigned char)*at) || *at == '#')
			return err_set(err,
				       "byte 0x%02x in the path or query must be percent-encoded",
				       (unsigned char)*at);
	return check_path(path, err);
}
