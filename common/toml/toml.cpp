#include "common/toml/toml.h"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <toml++/toml.h>

static toml::table parse(std::string_view text)
{
	if (std::count(text.begin(), text.end(), '.') > TOML_DOTS_MAX)
		throw std::length_error("too many dots");
	return toml::parse(text);
}

/* What write() puts in a stream, or NULL if it throws. */
template <typename Write> static char *collect(size_t *bad_line, Write write)
{
	try {
		std::ostringstream out;

		write(out);
		return strdup(out.str().c_str());
	} catch (const toml::parse_error &error) {
		if (bad_line)
			*bad_line = error.source().begin.line;
		return nullptr;
	} catch (const std::exception &) {
		return nullptr;
	}
}

char *toml_to_json(const char *text, size_t len, size_t *bad_line)
{
	return collect(bad_line, [&](std::ostream &out) {
		const toml::table table = parse(std::string_view(text, len));

		out << toml::json_formatter(table, toml::format_flags::quote_dates_and_times);
	});
}

static void overlay(toml::table &under, const toml::table &over)
{
	for (const auto &[key, value] : over) {
		toml::node *old = under.get(key);

		if (old && old->is_table() && value.is_table())
			overlay(*old->as_table(), *value.as_table());
		else if (old && old->is_array() && value.is_array())
			for (const toml::node &item : *value.as_array())
				old->as_array()->push_back(item);
		else
			under.insert_or_assign(key, value);
	}
}

char *toml_overlay(const char *under, const char *over, size_t *bad_line)
{
	return collect(bad_line, [&](std::ostream &out) {
		toml::table both = parse(under);

		overlay(both, parse(over));
		out << both;
	});
}
