#include "images/store/record.h"

#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "images/store/layout.h"

#define RECORD_MAX (64 * KIB)

static int measure_file(const char *dir, const char *name, uint64_t *bytes, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct stat st;

	if (stat(path, &st) < 0)
		return err_sys(err, "cannot find its %s", name);
	*bytes = st.st_size;
	return 0;
}

static int measure(const char *dir, struct record *out, struct err *err)
{
	if (measure_file(dir, LAYOUT_KERNEL, &out->kernel_bytes, err) < 0 ||
	    measure_file(dir, LAYOUT_INITRAMFS, &out->initramfs_bytes, err) < 0)
		return -1;
	return measure_file(dir, LAYOUT_ROOT, &out->root_bytes, err);
}

static json_t *sizes_to_json(const struct record *record)
{
	return json_pack("{sI sI sI}", LAYOUT_KERNEL, (json_int_t)record->kernel_bytes,
			 LAYOUT_INITRAMFS, (json_int_t)record->initramfs_bytes, LAYOUT_ROOT,
			 (json_int_t)record->root_bytes);
}

int record_write(const char *dir, const struct recipe *recipe, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" LAYOUT_RECORD, dir);
	AUTO_FREE char *text = NULL;
	json_auto_t *json = NULL;
	struct record record;

	if (measure(dir, &record, err) < 0)
		return -1;
	json = json_pack("{si ss ss sI so}", "version", RECORD_VERSION, "name", recipe->name,
			 "recipe", recipe->hash, "built", (json_int_t)time(NULL), "bytes",
			 sizes_to_json(&record));
	text = json_dumps(json, JSON_INDENT(2));
	if (!text)
		return err_set(err, "cannot encode %s", path);
	return file_replace(path, text, strlen(text), err);
}

int record_read(const char *dir, struct record *out, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" LAYOUT_RECORD, dir);
	AUTO(buf_free) struct buf text = { 0 };
	json_auto_t *json = NULL;
	json_auto_t *sizes = NULL;
	json_error_t error;
	int version;

	if (file_read(path, RECORD_MAX, &text, err) < 0)
		return -1;
	json = json_loadb(buf_str(&text), text.len, 0, &error);
	if (!json || json_unpack_ex(json, &error, 0, "{si}", "version", &version) < 0)
		return err_set(err, "its record is damaged: %s", error.text);
	if (version != RECORD_VERSION)
		return err_set(err, "its record has format %d, and this vmrun reads format %d",
			       version, RECORD_VERSION);
	if (measure(dir, out, err) < 0)
		return -1;
	sizes = sizes_to_json(out);
	if (!json_equal(sizes, json_object_get(json, "bytes")))
		return err_set(err, "its files have changed since it was built");
	return 0;
}
