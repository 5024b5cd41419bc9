#include "common/base/strset.h"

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

bool strset_add(struct strset *set, const char *text)
{
	if (strset_has(set, text))
		return false;
	if (!tsearch(xstrdup(text), &set->root, compare))
		abort();
	set->len++;
	return true;
}

bool strset_has(const struct strset *set, const char *text)
{
	return tfind(text, &set->root, compare) != NULL;
}

static void print_node(const void *node, VISIT order, void *context)
{
	const struct printer *printer = context;

	if (order == postorder || order == leaf)
		buf_printf(printer->out, "%s%s\n", printer->prefix, *(char *const *)node);
}

void strset_print(const struct strset *set, const char *prefix, struct buf *out)
{
	twalk_r(set->root, print_node, &(struct printer){ prefix, out });
}

void strset_free(struct strset *set)
{
	tdestroy(set->root, free);
	*set = (struct strset){ 0 };
}
