/* Tells the kind of user-data by how it starts, as cloud-init does. */
#include "cloud-init/config/userdata.h"

#include "cloud-init/config/cloud_config.h"
#include "cloud-init/config/encoding.h"
#include "cloud-init/config/scalar.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"
#include "common/wire/guest.h"
#include "common/wire/userdata.h"
#include "common/yaml/hints.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
#define MIME_WINDOW_BYTES 4096 /* in which cloud-init looks for MIME-Version */

/* Kinds that only the real cloud-init reads. If one is a prefix of another, the longer is first. */
static const char *const delegated_headers[] = {
	"#cloud-config-archive",
	"#cloud-config-jsonp",
	"#cloud-boothook",
	"#include-once",
	"#include",
	"#part-handler",
	"## template: jinja",
};

static bool starts_with(const char *text, const char *header)
{
	return strncasecmp(text, header, strlen(header)) == 0;
}

/* The name of the kind if only cloud-init reads it, or else NULL. */
static const char *delegated_kind(const char *text)
{
	const char *version = strcasestr(text, "MIME-Version:");

	for (size_t i = 0; i < ARRAY_LEN(delegated_headers); i++)
		if (starts_with(text, delegated_headers[i]))
			return delegated_headers[i];
	return text[0] != '#' && version && version - text < MIME_WINDOW_BYTES ? "MIME" : NULL;
}

/* People and formatters put a --- or a comment above the header. */
static bool is_cloud_config(const char *line)
{
	if (starts_with(line, "#!"))
		return false;
	while (!starts_with(line, CC_HEADER)) {
		if (line[0] != '#' && !starts_with(line, "---") && !starts_with(line, "%YAML"))
			return false;
		line += strcspn(line, "\n");
		line += strspn(line, BLANKS);
	}
	return !delegated_kind(line);
}

static bool is_utf16(const struct buf *file)
{
	return str_after(buf_str(file), "\xff\xfe") || str_after(buf_str(file), "\xfe\xff");
}

/* Returns the number of the first line that is not UTF-8, or 0. */
static size_t find_bad_utf8(const struct buf *text)
{
	size_t line = 1;
	uint32_t c;

	for (size_t at = 0, len; at < text->len; at += len) {
		len = utf8_decode(text->data + at, text->len - at, &c);
		if (len == 0)
			return line;
		line += c == '\n';
	}
	return 0;
}

/*
 * The file as a shell or cloud-init needs it: with no byte order mark, and with LF for the line end
 * that its first line has. For UTF-16 the result is good only for reading the header.
 */
static void copy_as_unix_text(const struct buf *file, struct buf *out)
{
	bool drops_nuls = is_utf16(file);
	const char *c = str_after(buf_str(file), UTF8_BOM) ?: buf_str(file) + (drops_nuls ? 2 : 0);
	const char *line_end = c + strcspn(c, "\r\n");

	for (; c < buf_str(file) + file->len; c++) {
		if (*c == '\r' && *line_end == '\r' && c[1] == '\n')
			continue;
		if (*c == '\r' && *line_end == '\r' && line_end[1] != '\n')
			buf_puts(out, "\n");
		else if (*c || !drops_nuls)
			buf_append(out, c, 1);
	}
}

static int refuse_header(const struct node *place, const char *text, struct err *err)
{
	AUTO_FREE char *line = xstrndup(text, strcspn(text, "\n"));

	if (*text)
		err_format(err, 0, "user-data cannot start with '%s'", hint_excerpt(line).text);
	else
		err_format(err, 0, "there is no user-data in the file");
	err_add_line(err, "Make the first line '#cloud-config', or '#!/bin/sh' for a script.");
	return node_blame(place, err);
}

static int refuse_encoding(const struct node *place, const char *reader, struct err *err)
{
	err_format(err, 0, "the file is not UTF-8, which %s needs", reader);
	return cc_refuse(place, "Save the file as UTF-8.", err);
}

static int delegate(struct cc_plan *plan, const struct node *cause, const struct buf *file,
		    const struct buf *content, struct err *err)
{
	if (is_utf16(file))
		return refuse_encoding(cause, "the real cloud-init", err);
	cc_delegate(plan, cause, content);
	return 0;
}

static int add_script(struct cc_plan *plan, struct node *place, const struct buf *file,
		      const struct buf *script, struct err *err)
{
	/* A NUL shows that an archive, which may hold any byte, follows the script's text. */
	size_t bad_line = strlen(script->data) == script->len ? find_bad_utf8(script) : 0;

	if (is_utf16(file) || bad_line > 0) {
		place->line += is_utf16(file) ? 0 : bad_line - 1;
		return refuse_encoding(place, "a script", err);
	}
	place->key = "script";
	cc_begin_step(plan, "script", place, false);
	cc_field_content(plan, script);
	return 0;
}

static int make_plan(struct cc_plan *plan, const char *name, const struct buf *file,
		     struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(buf_free) struct buf document = { 0 };
	struct node place = { .file = name, .line = 1 };
	const char *start;

	copy_as_unix_text(file, &text);
	start = buf_str(&text) + strspn(buf_str(&text), BLANKS);
	place.key = delegated_kind(start);
	if (!place.key && is_cloud_config(start)) {
		if (cc_read_cloud_config(plan, name, file, err) < 0)
			return -1;
		if (!plan->delegated_key)
			return 0;
		place.key = plan->delegated_key;
		place.line = plan->delegated_line;
		cc_copy_document(text.data, plan->out->config.root, &document);
		return delegate(plan, &place, file, &document, err);
	}
	for (const char *c = buf_str(&text); c < start; c++)
		place.line += *c == '\n';
	if (!place.key && !starts_with(start, "#!"))
		return refuse_header(&place, start, err);
	buf_consume(&text, start - text.data);
	return place.key ? delegate(plan, &place, file, &text, err)
			 : add_script(plan, &place, file, &text, err);
}

int userdata_parse(const char *name, const void *data, size_t len, struct userdata *out,
		   struct err *err)
{
	AUTO(userdata_free) struct userdata made = { .request.type = GUEST_USER_DATA };
	AUTO(cc_plan_free) struct cc_plan plan = { .out = &made };
	AUTO(buf_free) struct buf text = { 0 };

	*out = (struct userdata){ 0 };
	if (len > USERDATA_BYTES_MAX)
		return err_set(err, "%s is larger than %d bytes", name, USERDATA_BYTES_MAX);
	buf_append(&text, data, len);
	if (cc_is_gzip(&text) && cc_inflate(&text, USERDATA_BYTES_MAX, err) < 0)
		return err_wrap(err, "%s", name);
	if (make_plan(&plan, name, &text, err) < 0)
		return -1;
	if (cc_check_size(&plan, err) < 0)
		return err_wrap(err, "%s", name);
	*out = made;
	made = (struct userdata){ 0 };
	return 0;
}

int userdata_check_self_sufficient(const struct userdata *userdata, struct err *err)
{
	const struct msg *plan = &userdata->request;
	AUTO_FREE char *packages = strv_join(&userdata->packages, " ");

	if (!str_eq(msg_get(plan, "step") ?: "", "delegate") || strstr(packages, "cloud-init"))
		return 0;
	err_format(err, 0, "%s: " USERDATA_LACKS_CLOUD_INIT, msg_get(plan, "title"),
		   msg_get(plan, "key"));
	return err_hint(err, USERDATA_ADD_CLOUD_INIT);
}

void userdata_free(struct userdata *userdata)
{
	strv_free(&userdata->upgrade);
	strv_free(&userdata->packages);
	msg_free(&userdata->request);
	doc_free(&userdata->config);
}
