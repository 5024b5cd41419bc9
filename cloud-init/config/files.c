/* write_files. The content is decoded here, so the guest needs no zlib. */
#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>

#include "cloud-init/config/encoding.h"
#include "cloud-init/config/modules.h"
#include "cloud-init/config/scalar.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/yaml/hints.h"

#define DEFAULT_MODE 0644
#define MODE_FIX "Write the mode in octal and in quotes, such as '0644'."

/* Resolves . and .. by their spelling alone, and from /, as cloud-init does. */
static int read_path(const struct node *file, struct buf *path, struct err *err)
{
	AUTO(strv_free) struct strv parts = { 0 };
	const struct node *node = node_get(file, "path");
	const char *text = "";

	if (cc_string(node, &text, err) < 0)
		return -1;
	if (strlen(text) >= PATH_MAX - 1) {
		err_format(err, 0, "longer than %d bytes", PATH_MAX - 2);
		return cc_refuse(node, "Give a shorter path.", err);
	}
	strv_split(&parts, text, strlen(text), '/');
	for (size_t i = 0; i < parts.len; i++) {
		if (str_eq(parts.items[i], "..") && path->len > 0)
			buf_truncate(path, strrchr(path->data, '/') - path->data);
		else if (!str_eq(parts.items[i], "..") && !str_eq(parts.items[i], "."))
			buf_printf(path, "/%s", parts.items[i]);
	}
	if (path->len > 0)
		return 0;
	err_format(err, 0, "no file is named");
	return cc_refuse(node ?: file, "Give each item a path, such as 'path: /etc/motd'.", err);
}

/* base is that of a number with no prefix. Fails unless all of text is a mode. */
static bool parse_mode(const char *text, int base, unsigned long *mode)
{
	AUTO(buf_free) struct buf digits = { 0 };
	char *end;

	text += *text == '+';
	if (base == 8 && strncasecmp(text, "0o", 2) == 0) {
		text += 2;
	} else if (base == 0 && str_after(text, "0b")) {
		text += 2;
		base = 2;
	}
	for (; *text; text++)
		buf_append(&digits, text, *text != '_');
	*mode = strtoul(buf_str(&digits), &end, base);
	return isdigit((unsigned char)*buf_str(&digits)) && *end == '\0' && *mode <= ALLPERMS;
}

/* Programs write 420 for 0644 and mean it. People write 644, and do not mean 01204. */
static bool lacks_leading_zero(const char *text, unsigned long mode)
{
	if (text[0] == '0' || text[strspn(text, "01234567")] != '\0')
		return false;
	return mode > ACCESSPERMS || mode == 400 || mode == 440 || mode == 444 || mode == 500;
}

static int read_mode(const struct node *node, unsigned long *mode, struct err *err)
{
	bool number = cc_type_of(node) == CC_INT;
	AUTO_FREE char *trimmed = NULL;
	const char *text = NULL;

	*mode = DEFAULT_MODE;
	if ((number ? node_text : cc_string)(node, &text, err) < 0)
		return -1;
	if (!text)
		return 0;
	trimmed = cc_trim(text);
	if (!parse_mode(trimmed, number ? 0 : 8, mode))
		err_format(err, 0, "'%s' is not a file's mode", hint_excerpt(text).text);
	else if (number && lacks_leading_zero(text, *mode))
		err_format(err, 0, "cloud-init reads %s as decimal, which is the mode %04lo", text,
			   *mode);
	else if (*mode == 0)
		err_format(err, 0, "cloud-init ignores a mode of 0, and leaves the file readable");
	else
		return 0;
	return cc_refuse(node, MODE_FIX, err);
}

static void add_owner_part(struct cc_plan *plan, const char *key, const char *text)
{
	AUTO_FREE char *name = cc_trim(text);

	if (!str_eq(name, "-1") && strcasecmp(name, "none") != 0)
		cc_field(plan, key, name);
}

static int add_owner(struct cc_plan *plan, const struct node *node, struct err *err)
{
	const char *text = node ? "" : "root:root";
	AUTO_FREE char *copy = NULL;
	char *group;

	if (cc_string(node, &text, err) < 0)
		return -1;
	group = copy = xstrdup(text);
	add_owner_part(plan, "user", strsep(&group, ":"));
	add_owner_part(plan, "group", group ?: "");
	return 0;
}

static int read_encoding(const struct node *node, bool *base64, bool *gzip, struct err *err)
{
	const char *const *names = ARGV("text/plain", "b64", "base64", "gz", "gzip", "gz+b64",
					"gz+base64", "gzip+b64", "gzip+base64");
	AUTO_FREE char *name = NULL;
	const char *text = "";
	struct node folded;
	size_t index;

	if (cc_string(node, &text, err) < 0)
		return -1;
	name = cc_trim(text);
	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	*base64 = str_ends_with(name, "64");
	*gzip = str_after(name, "gz");
	if (!*name)
		return 0;
	folded = *node;
	folded.text = name;
	return node_choice(&folded, names, &index, err);
}

static int refuse_size(const struct node *node, struct err *err)
{
	err_format(err, 0, "the files come to more than %d bytes", USERDATA_FILES_BYTES_MAX);
	return cc_refuse(node, "Put large files in an image's recipe, or share them.", err);
}

static int read_content(const struct node *file, size_t room, struct buf *content, struct err *err)
{
	const struct node *node = node_get(file, "content");
	const char *text = "";
	bool base64;
	bool gzip;

	if (read_encoding(node_get(file, "encoding"), &base64, &gzip, err) < 0)
		return -1;
	if (!node)
		return 0;
	if (node->base64)
		text = node->text;
	else if (cc_string(node, &text, err) < 0)
		return -1;
	buf_puts(content, text);
	if ((node->base64 && cc_decode_base64(content, err) < 0) ||
	    (base64 && cc_decode_base64(content, err) < 0) ||
	    (gzip && cc_inflate(content, room, err) < 0)) {
		if (err->code == EFBIG)
			return refuse_size(node, err);
		return cc_refuse(node, "Encode the content again, or correct its 'encoding'.", err);
	}
	return content->len > room ? refuse_size(node, err) : 0;
}

static int add_file(struct cc_plan *plan, const struct node *file, struct err *err)
{
	AUTO(buf_free) struct buf path = { 0 };
	AUTO(buf_free) struct buf content = { 0 };
	AUTO_FREE char *octal = NULL;
	unsigned long mode;
	bool append = false;

	if (read_path(file, &path, err) < 0 ||
	    read_content(file, USERDATA_FILES_BYTES_MAX - plan->file_bytes, &content, err) < 0 ||
	    read_mode(node_get(file, "permissions"), &mode, err) < 0 ||
	    cc_flag(node_get(file, "append"), &append, err) < 0)
		return -1;
	plan->file_bytes += content.len;
	plan->changes_apt_sources |= str_after(buf_str(&path), "/etc/apt/sources.list") != NULL;
	octal = xasprintf("%04lo", mode);

	cc_begin_step(plan, "file", file, false);
	cc_field(plan, "path", buf_str(&path));
	cc_field_content(plan, &content);
	cc_field(plan, "mode", octal);
	cc_field_flag(plan, "append", append);
	if (add_owner(plan, node_get(file, "owner"), err) < 0)
		return -1;
	return cc_check_size(plan, err) < 0 ? node_blame(file, err) : 0;
}

static int add_files(struct cc_plan *plan, const struct node *config, bool deferred,
		     struct err *err)
{
	const char *const *keys =
		ARGV("path", "content", "encoding", "owner", "permissions", "append", "defer");
	const struct node *files = node_get(config, "write_files");

	if (node_check_list(files, err) < 0)
		return -1;
	for (size_t i = 0; files && i < files->len; i++) {
		const struct node *file = &files->items[i];
		bool defer = false;

		if (cc_check_map(plan, file, keys, err) < 0 ||
		    cc_flag(node_get(file, "defer"), &defer, err) < 0)
			return -1;
		if (!cc_is_absent(file) && defer == deferred && add_file(plan, file, err) < 0)
			return -1;
	}
	return 0;
}

int cc_write_files(struct cc_plan *plan, const struct node *config, struct err *err)
{
	return add_files(plan, config, false, err);
}

int cc_write_files_deferred(struct cc_plan *plan, const struct node *config, struct err *err)
{
	return add_files(plan, config, true, err);
}
