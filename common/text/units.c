#include "common/text/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"

/* Far beyond any real size or wait, and small enough that a double holds it exactly. */
#define QUANTITY_MAX 1e15

static const char size_letters[] = "BKMGT";

static const struct {
	const char *name;
	uint64_t ms;
} time_units[] = { { "d", 86400000 }, { "h", 3600000 }, { "m", 60000 }, { "s", 1000 } };

bool units_parse_u64(const char *text, uint64_t *out)
{
	uint64_t value = 0;

	if (!*text)
		return false;
	for (; *text; text++)
		if (!isdigit((unsigned char)*text) || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *text - '0', &value))
			return false;
	*out = value;
	return true;
}

/* Not strtod(), which also takes signs, exponents, hexadecimal and "inf". */
static bool take_decimal(const char **text, double *out)
{
	const char *at = *text;
	double value = 0;
	double divisor = 1;

	if (!isdigit((unsigned char)*at))
		return false;
	for (; isdigit((unsigned char)*at); at++)
		value = value * 10 + (*at - '0');
	if (at[0] == '.' && isdigit((unsigned char)at[1])) {
		for (at++; isdigit((unsigned char)*at); at++) {
			value = value * 10 + (*at - '0');
			divisor *= 10;
		}
	}
	*text = at + strspn(at, " ");
	*out = value / divisor;
	return true;
}

static uint64_t size_unit(const char *name)
{
	const char *letter = *name ? strchr(size_letters, toupper((unsigned char)*name)) : NULL;

	if (!letter)
		return 0;
	if (letter == size_letters)
		return name[1] ? 0 : 1;
	if (name[1] && strcasecmp(name + 1, "b") != 0 && strcasecmp(name + 1, "ib") != 0)
		return 0;
	return UINT64_C(1) << 10 * (letter - size_letters);
}

int units_parse_size(const char *text, uint64_t *bytes, struct err *err)
{
	const char *rest = text;
	double value;

	if (!take_decimal(&rest, &value) || !size_unit(rest))
		return err_set(err,
			       "'%s' is not a size; write a number and a unit, as in 512M or 4G",
			       text);
	value *= (double)size_unit(rest);
	if (!(value <= QUANTITY_MAX))
		return err_set(err, "the size '%s' is too large", text);
	*bytes = (uint64_t)value;
	return 0;
}

static uint64_t take_time_unit(const char **text)
{
	for (size_t i = 0; i < ARRAY_LEN(time_units); i++) {
		if (**text == time_units[i].name[0]) {
			*text += 1 + strspn(*text + 1, " ");
			return time_units[i].ms;
		}
	}
	return 0;
}

int units_parse_duration(const char *text, uint64_t *ms, struct err *err)
{
	const char *rest = text;
	double total = 0;

	do {
		bool first = rest == text;
		uint64_t unit = 0;
		double value = 0;

		if (take_decimal(&rest, &value))
			unit = first && !*rest ? 1000 : take_time_unit(&rest);
		if (!unit)
			return err_set(err, "'%s' is not a duration; write 90s, 30m, 1h30m or 2d",
				       text);
		total += value * (double)unit;
	} while (*rest);
	if (!(total <= QUANTITY_MAX))
		return err_set(err, "the duration '%s' is too long", text);
	*ms = (uint64_t)total;
	return 0;
}

struct short_text units_size(uint64_t bytes)
{
	struct short_text out;
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1024 && size_letters[unit + 1]; unit++)
		value /= 1024;
	snprintf(out.text, sizeof(out.text), "%.*f%c", value < 10 && value != (int)value, value,
		 size_letters[unit]);
	return out;
}

struct short_text units_duration(uint64_t ms)
{
	struct short_text out;
	size_t i = 0;

	while (ms < time_units[i].ms && i + 1 < ARRAY_LEN(time_units))
		i++;
	snprintf(out.text, sizeof(out.text), "%" PRIu64 "%s", ms / time_units[i].ms,
		 time_units[i].name);
	return out;
}
