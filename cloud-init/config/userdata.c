/* Tells the kind of user-data by how it starts, as cloud-init does. */
#include "cloud-init/config/userdata.h"

#include "cloud-init/config/cloud_config.h"
#include "cloud-init/config/encoding.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/guest.h"
#include "common/wire/userdata.h"
#include "common/yaml/hints.h"
#include "common/yaml/source.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
#define MIME_WINDOW_BYTES 4096 /* in which cloud-init looks for MIME-Version */

/* Kinds that only cloud-init reads. None comes after one that it starts with. */
static const char *const foreign_headers[] = {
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
static const char *foreign_kind(const char *text)
{
	const char *version = strcasestr(text, "MIME-Version:");

	for (size_t i = 0; i < ARRAY_LEN(foreign_headers); i++)
		if (starts_with(text, foreign_headers[i]))
			return foreign_headers[i];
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
	return !foreign_kind(line);
}

static void drop_returns(struct buf *text)
{
	size_t len = 0;

	for (size_t i = 0; i < text->len; i++)
		if (text->data[i] != '\r' || text->data[i + 1] != '\n')
			text->data[len++] = text->data[i];
	buf_truncate(text, len);
}

/*
 * Undoes what an editor did, going by the first line. A script may carry an archive after its text,
 * so one that starts as Unix would have it stays as it is.
 */
static int normalize(const char *name, struct buf *text, struct err *err)
{
	const char *start = buf_str(text);
	const char *line_end = start + strcspn(start, "\r\n");

	if (str_after(start, "\xff\xfe") || str_after(start, "\xfe\xff") ||
	    (line_end[0] == '\r' && line_end[1] != '\n')) {
		AUTO(buf_free) struct buf raw = *text;

		*text = (struct buf){ 0 };
		return source_decode(name, raw.data, raw.len, text, err);
	}
	if (line_end[0] == '\r')
		drop_returns(text);
	if (str_after(buf_str(text), UTF8_BOM))
		buf_consume(text, strlen(UTF8_BOM));
	return 0;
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

static int make_plan(struct cc_plan *plan, const char *name, struct buf *text, struct err *err)
{
	const char *start = buf_str(text) + strspn(buf_str(text), BLANKS);
	struct node header = { .file = name, .line = 1, .key = foreign_kind(start) };

	if (!header.key && is_cloud_config(start))
		return cc_read_cloud_config(plan, name, text, err);
	for (const char *c = buf_str(text); c < start; c++)
		header.line += *c == '\n';
	if (!header.key && !starts_with(start, "#!"))
		return refuse_header(&header, start, err);
	buf_consume(text, start - text->data);
	if (header.key) {
		cc_delegate(plan, &header, text);
		return 0;
	}
	header.key = "script";
	cc_step(plan, "script", &header, false);
	cc_field_content(plan, text);
	return 0;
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
	if (normalize(name, &text, err) < 0 || make_plan(&plan, name, &text, err) < 0)
		return -1;
	if (cc_check_size(&plan, err) < 0)
		return err_wrap(err, "%s", name);
	*out = made;
	made = (struct userdata){ 0 };
	return 0;
}

void userdata_free(struct userdata *userdata)
{
	strv_free(&userdata->packages);
	msg_free(&userdata->request);
	doc_free(&userdata->config);
}
