#include "common/output/output.h"

#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/escape.h"

#define COLUMN_GAP 2

/* With the default of 17 digits, 0.1 would be 0.10000000000000001. */
#define JSON_STYLE (JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

void output_json(json_t *value)
{
	json_dumpf(value, stdout, JSON_STYLE);
	putchar('\n');
	json_decref(value);
}

void output_format_json(json_t *value, struct buf *out)
{
	AUTO_FREE char *text = json_dumps(value, JSON_STYLE);

	buf_printf(out, "%s\n", text ?: "");
	json_decref(value);
}

static int width_of(const char *utf8)
{
	int width = 0;

	for (; *utf8; utf8++)
		width += (*utf8 & 0xc0) != 0x80;
	return width;
}

void output_table(const struct strv *cells, size_t columns)
{
	AUTO_FREE int *widths = xcalloc(columns, sizeof(*widths));
	AUTO(strv_free) struct strv shown = { 0 };

	for (size_t i = 0; i < cells->len; i++) {
		strv_push_owned(&shown, escape_dup(cells->items[i], ESCAPE_LINE));
		widths[i % columns] = MAX(widths[i % columns], width_of(shown.items[i]));
	}
	for (size_t i = 0; i < shown.len; i++) {
		const char *cell = shown.items[i];

		if (i % columns == columns - 1)
			puts(cell);
		else
			printf("%s%*s", cell, widths[i % columns] - width_of(cell) + COLUMN_GAP,
			       "");
	}
}

bool output_confirm(const char *question)
{
	char answer[16];

	fprintf(stderr, "%s [y/N] ", question);
	if (!fgets(answer, sizeof(answer), stdin))
		return false;
	return strcasecmp(answer, "y\n") == 0 || strcasecmp(answer, "yes\n") == 0;
}
