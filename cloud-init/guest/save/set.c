#include "cloud-init/guest/save/set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

struct printer {
	const char *prefix;
	struct buf *out;
};

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

bool set_has(const struct set *set, const char *text)
{
	return tfind(text, &set->root, compare) != NULL;
}

bool set_add(struct set *set, const char *text)
{
	if (set_has(set, text))
		return false;
	if (!tsearch(xstrdup(text), &set->root, compare))
		abort();
	return true;
}

static void print_node(const void *node, VISIT order, void *context)
{
	const struct printer *printer = context;

	if (order == postorder || order == leaf)
		buf_printf(printer->out, "%s%s\n", printer->prefix, *(char *const *)node);
}

void set_print(const struct set *set, const char *prefix, struct buf *out)
{
	twalk_r(set->root, print_node, &(struct printer){ prefix, out });
}

void set_free(struct set *set)
{
	tdestroy(set->root, free);
	set->root = NULL;
}
