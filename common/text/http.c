#include "common/text/http.h"

#include <ctype.h>
#include <string.h>

bool http_is_text(const char *data, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (iscntrl((unsigned char)data[i]) && data[i] != '\t')
			return false;
	return true;
}

bool http_list_has(const char *list, const char *item)
{
	size_t item_len = strlen(item);

	while (*list) {
		size_t len = strcspn(list, ", \t");

		if (len == item_len && strncasecmp(list, item, len) == 0)
			return true;
		list += len + (list[len] != '\0');
	}
	return false;
}
