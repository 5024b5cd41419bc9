#include "vmrun/task/launch/default_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/buf.h"

#define STEM_MAX 20

char *default_name_for(const char *checkout_dir)
{
	struct buf name = { 0 };

	for (const char *c = basename(checkout_dir); *c && name.len < STEM_MAX; c++) {
		if (isalnum((unsigned char)*c))
			buf_printf(&name, "%c", tolower(*c));
		else if (name.len > 0 && name.data[name.len - 1] != '-')
			buf_puts(&name, "-");
	}
	if (name.len == 0)
		buf_puts(&name, "task");
	buf_printf(&name, "%s%04x", name.data[name.len - 1] == '-' ? "" : "-",
		   arc4random_uniform(0x10000));
	return buf_take(&name);
}
