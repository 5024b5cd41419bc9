#include "bridge/egress/client_hello.h"

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"

/* RFC 8446, sections 4.1.2 and 5.1, and RFC 6066, section 3. */
#define RECORD_HANDSHAKE 22
#define VERSION_MAJOR 3
#define HANDSHAKE_CLIENT_HELLO 1
#define VERSION_AND_RANDOM_LEN 34
#define EXTENSION_SERVER_NAME 0
#define NAME_TYPE_HOST 0

static bool take_number(struct cursor *cur, size_t width, uint32_t *out)
{
	uint8_t bytes[sizeof(*out)] = { 0 };
	struct cursor padded = cursor_over(bytes, sizeof(bytes));

	return cursor_copy(cur, bytes + sizeof(bytes) - width, width) && cursor_be32(&padded, out);
}

static bool take_vector(struct cursor *cur, size_t length_width, struct cursor *out)
{
	uint32_t len;

	return take_number(cur, length_width, &len) && cursor_bytes(cur, len, out);
}

/* Exactly one name: given two, the server might choose the name that was not checked. */
static bool parse_server_name(struct cursor extension, struct endpoint *name)
{
	struct cursor list;
	struct cursor host;
	struct err ignored;
	uint32_t type;

	if (name->host[0] || !take_vector(&extension, 2, &list) || extension.left > 0 ||
	    !take_number(&list, 1, &type) || type != NAME_TYPE_HOST ||
	    !take_vector(&list, 2, &host) || list.left > 0)
		return false;

	AUTO_FREE char *text = xstrndup(host.at, host.left);

	return strlen(text) == host.left && endpoint_parse(text, name, &ignored) == 0 &&
	       name->port == 0;
}

static bool parse_body(struct cursor body, struct endpoint *name)
{
	struct cursor extensions = { 0 };
	struct cursor part;
	uint32_t type;

	/* The vectors are the session's id, the cipher suites and the compression methods. */
	if (!cursor_bytes(&body, VERSION_AND_RANDOM_LEN, &part) || !take_vector(&body, 1, &part) ||
	    !take_vector(&body, 2, &part) || !take_vector(&body, 1, &part))
		return false;
	if (body.left > 0 && (!take_vector(&body, 2, &extensions) || body.left > 0))
		return false;
	while (extensions.left > 0) {
		if (!take_number(&extensions, 2, &type) || !take_vector(&extensions, 2, &part))
			return false;
		if (type == EXTENSION_SERVER_NAME && !parse_server_name(part, name))
			return false;
	}
	return true;
}

static enum hello_result parse_handshake(struct cursor message, struct endpoint *name)
{
	struct cursor body;
	uint32_t type;

	if (!take_number(&message, 1, &type) || type != HANDSHAKE_CLIENT_HELLO)
		return HELLO_MALFORMED;
	if (!take_vector(&message, 3, &body))
		return HELLO_INCOMPLETE;
	return message.left == 0 && parse_body(body, name) ? HELLO_PARSED : HELLO_MALFORMED;
}

static bool may_be_tls(struct cursor in)
{
	uint32_t byte;

	return (!take_number(&in, 1, &byte) || byte == RECORD_HANDSHAKE) &&
	       (!take_number(&in, 1, &byte) || byte == VERSION_MAJOR);
}

enum hello_result client_hello_parse(struct cursor in, struct endpoint *name)
{
	AUTO(buf_free) struct buf message = { 0 };
	enum hello_result result = HELLO_INCOMPLETE;
	struct cursor records = cursor_over(in.at, MIN(in.left, CLIENT_HELLO_MAX));

	*name = (struct endpoint){ 0 };
	if (!may_be_tls(records))
		return HELLO_NOT_TLS;
	while (result == HELLO_INCOMPLETE) {
		struct cursor type_and_version;
		struct cursor fragment;

		if (!may_be_tls(records))
			return HELLO_MALFORMED;
		if (!cursor_bytes(&records, 3, &type_and_version) ||
		    !take_vector(&records, 2, &fragment))
			return in.left < CLIENT_HELLO_MAX ? HELLO_INCOMPLETE : HELLO_MALFORMED;
		if (fragment.left == 0)
			return HELLO_MALFORMED;
		buf_append(&message, fragment.at, fragment.left);
		result = parse_handshake(cursor_over(message.data, message.len), name);
	}
	return result;
}
