#include "common/limits/limits.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/suggest.h"

#define VARIABLE "VMRUN_LIMITS"
#define SEPARATOR ','
#define TIB (1024 * GIB)

const struct limit_kind limit_kinds[LIMIT_COUNT] = {
	[LIMIT_PUSH_SIZE] = { "push-size", true, 4 * GIB, KIB, TIB, "the push is too large" },
	[LIMIT_INFLATED_SIZE] = { "inflated-size", true, 16 * GIB, KIB, 16 * TIB,
				  "the push is too large once unpacked" },
	[LIMIT_FILE_SIZE] = { "file-size", true, 2 * GIB, KIB, 64 * GIB, "a file is too large" },
	[LIMIT_OBJECTS] = { "objects", false, 2000000, 1, 20000000,
			    "the push has too many objects" },
	[LIMIT_TREE_ENTRIES] = { "tree-entries", false, 500000, 1, 1000000,
				 "a folder has too many entries" },
	[LIMIT_TREE_DEPTH] = { "tree-depth", false, 256, 1, 1024, "folders are nested too deep" },
	[LIMIT_TREE_PATHS] = { "tree-paths", false, 10000000, 1, 1000000000,
			       "a tree unfolds to too many paths" },
	[LIMIT_BRANCHES] = { "branches", false, 1000, 1, 10000, "the task has too many branches" },
	[LIMIT_STORAGE] = { "storage", true, 64 * GIB, KIB, 16 * TIB,
			    "the task has pushed too much in all" },
	[LIMIT_STREAMS] = { "streams", false, 1024, 128, 8192,
			    "the guest has too many connections open" },
	[LIMIT_REQUEST_RATE] = { "request-rate", false, 2000, 10, 1000000,
				 "the guest opens too many connections a second" },
	[LIMIT_OPEN_FILES] = { "open-files", false, 65536, 64, 262144,
			       "the guest has too many shared files open" },
	[LIMIT_LOG_SIZE] = { "log-size", true, 16 * MIB, 128 * KIB, 64 * GIB,
			     "the command's output is too long to keep" },
	[LIMIT_COPY_SIZE] = { "copy-size", true, 4 * GIB, KIB, TIB,
			      "the share is too large to copy to another machine" },
	[LIMIT_COPY_FILES] = { "copy-files", false, 500000, 1, 5000000,
			       "the share has too many files to copy to another machine" },
};

static uint64_t values[LIMIT_COUNT];
static bool loaded;
static int report_fd = -1;

struct short_text limit_format(enum limit limit, uint64_t value)
{
	struct short_text out;

	if (limit_kinds[limit].is_size)
		return units_size(value);
	snprintf(out.text, sizeof(out.text), "%" PRIu64, value);
	return out;
}

static int find(const char *name, enum limit *out, struct err *err)
{
	const char *names[LIMIT_COUNT + 1] = { 0 };
	AUTO(buf_free) struct buf all = { 0 };
	const char *meant;

	for (*out = 0; *out < LIMIT_COUNT; ++*out) {
		names[*out] = limit_kinds[*out].name;
		if (str_eq(name, names[*out]))
			return 0;
		buf_printf(&all, "%s%s", all.len ? ", " : "", names[*out]);
	}
	meant = suggest(name, names);
	err_format(err, 0, "there is no limit '%s'", name);
	return meant ? err_hint(err, "Did you mean '%s'?", meant)
		     : err_hint(err, "The limits are %s.", all.data);
}

static int parse(const char *spec, enum limit *limit, uint64_t *value, struct err *err)
{
	AUTO_FREE char *name = xstrndup(spec, strcspn(spec, "="));
	const char *text = str_after(spec + strlen(name), "=");
	const struct limit_kind *kind;

	if (find(name, limit, err) < 0)
		return -1;
	kind = &limit_kinds[*limit];
	if (!text)
		return err_set(err, "%s needs a value, as in %s=%s", name, name,
			       limit_format(*limit, kind->standard).text);
	if (kind->is_size && units_parse_size(text, value, err) < 0)
		return err_wrap(err, "%s", name);
	if ((!kind->is_size && !units_parse_u64(text, value)) || *value < kind->min ||
	    *value > kind->max)
		return err_set(err, "%s must be %sfrom %s to %s, not '%s'", name,
			       kind->is_size ? "" : "a whole number ",
			       limit_format(*limit, kind->min).text,
			       limit_format(*limit, kind->max).text, text);
	return 0;
}

int limits_set(struct strv *list, const char *spec, struct err *err)
{
	enum limit limit;
	uint64_t value;

	if (parse(spec, &limit, &value, err) < 0)
		return -1;
	for (size_t i = 0; i < list->len; i++) {
		if (strncmp(list->items[i], spec, strlen(limit_kinds[limit].name) + 1) == 0) {
			str_replace(&list->items[i], spec);
			return 0;
		}
	}
	strv_push(list, spec);
	return 0;
}

char *limits_variable_for(const struct strv *list)
{
	struct buf text = { 0 };

	buf_puts(&text, VARIABLE "=");
	for (size_t i = 0; i < list->len; i++)
		buf_printf(&text, "%s%c", list->items[i], SEPARATOR);
	return buf_take(&text);
}

void limits_adopt(const struct strv *list)
{
	AUTO_FREE char *variable = limits_variable_for(list);

	if (setenv(VARIABLE, variable + strlen(VARIABLE "="), 1) < 0)
		abort();
	loaded = false;
}

char *limits_variable(void)
{
	return xasprintf(VARIABLE "=%s", getenv(VARIABLE) ?: "");
}

/* An entry that we cannot parse may be from another version of vmrun. The default then applies. */
uint64_t limit_in(const struct strv *list, enum limit limit)
{
	struct err ignored;
	enum limit found;
	uint64_t value;

	for (size_t i = list->len; i-- > 0;)
		if (parse(list->items[i], &found, &value, &ignored) == 0 && found == limit)
			return value;
	return limit_kinds[limit].standard;
}

static void load(void)
{
	const char *text = getenv(VARIABLE) ?: "";
	AUTO(strv_free) struct strv specs = { 0 };

	strv_split(&specs, text, strlen(text), SEPARATOR);
	for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
		values[limit] = limit_in(&specs, limit);
	loaded = true;
}

uint64_t limit_get(enum limit limit)
{
	if (!loaded)
		load();
	return values[limit];
}

void limit_describe(enum limit limit, struct err *err)
{
	const struct limit_kind *kind = &limit_kinds[limit];

	err_format(err, 0,
		   "%s (limit %s=%s); raise it with --limit %s=%s on vmrun run, resume or rescue",
		   kind->excess, kind->name, limit_format(limit, limit_get(limit)).text, kind->name,
		   kind->is_size ? "SIZE" : "N");
}

void limits_report_to(int fd)
{
	report_fd = fd;
}

void limit_report(enum limit limit)
{
	const uint8_t number = limit;

	while (report_fd >= 0 && write(report_fd, &number, 1) < 0 && errno == EINTR)
		continue;
}
