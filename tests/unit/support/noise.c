#include "tests/unit/support/noise.h"

#include "tests/unit/support/test.h"

void noise_append(struct buf *out, uint64_t *seed, size_t pieces)
{
	static const char *const stock[] = {
		"\033",
		"\033[",
		"\033]",
		"\033P",
		"\033\\",
		"\a",
		"\030",
		"\n",
		";",
		":",
		"?",
		">",
		" ",
		"1",
		"38",
		"h",
		"l",
		"m",
		"u",
		"\303\251",
		"text",
		"\016",
		"\017",
		"\033[?1049h",
		"\033[?1049l",
		"\033[?47h",
		"\033[?25l",
		"\033[?25h",
		"\033[?1000;1006h",
		"\033[?1004h",
		"\033[?2004h",
		"\033[>1u",
		"\033[<u",
		"\033[=5u",
		"\033[>4;2m",
		"\033[3;9r",
		"\033[r",
		"\033[1;38;5;9m",
		"\033[m",
		"\033=",
		"\033(0",
		"\0337",
		"\0338",
		"\033[5 q",
		"\033]4;1;red\a",
		"\033]11;#000\a",
		"\033]104\a",
		"\033[6n",
		"\033[!p",
	};

	while (pieces-- > 0)
		buf_puts(out, stock[test_random(seed, ARRAY_LEN(stock))]);
}
