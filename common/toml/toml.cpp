#include "common/toml/toml.h"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <toml++/toml.h>

char *toml_to_json(const char *text, size_t len, size_t *bad_line)
{
	if (std::count(text, text + len, '.') > TOML_DOTS_MAX)
		return nullptr;
	try {
		const toml::table table = toml::parse(std::string_view(text, len));
		std::ostringstream json;

		json << toml::json_formatter(table, toml::format_flags::quote_dates_and_times);
		return strdup(json.str().c_str());
	} catch (const toml::parse_error &error) {
		if (bad_line)
			*bad_line = error.source().begin.line;
		return nullptr;
	} catch (const std::exception &) {
		return nullptr;
	}
}
