/*
 * The terminal filter, and the replay for those who attach. The input is a byte of options, a
 * byte that says how the output is cut up, and a guest's output. What passes is read here with no
 * help from our own parser.
 */
#include "bridge/terminal/filter.h"
#include "bridge/terminal/replay.h"
#include "tests/fuzz/fuzz.h"

#define GROWTH_MAX 12
#define DIGITS "0123456789"
#define CONTROLS "\a\b\t\n\v\f\r\x0e\x0f\x1b"

enum {
	OPTION_INTERACTIVE = 1,
	OPTION_ASCII_ONLY = 2,
	OPTION_OLD = 4, /* the replay has dropped this output, and keeps only its modes */
};

static bool is_one_of(char byte, const char *list)
{
	return byte && strchr(list, byte);
}

/* These three take what follows a sequence's introducer, and return what follows the sequence. */

static const char *check_control(const char *at, bool is_interactive)
{
	char marker = is_one_of(*at, "<=>?") ? *at++ : 0;
	unsigned long first = strspn(at, DIGITS) > 0 ? strtoul(at, NULL, 10) : 0;
	char intermediate;

	at += strspn(at, DIGITS ";:");
	intermediate = is_one_of(*at, " !$") ? *at++ : 0;
	require(*at >= '@' && *at <= '~');
	/* Printing, and every window operation but those on sizes and on the stack of titles. */
	require(*at != 'i');
	require(*at != 't' || first == 14 || first == 16 || first == 18 || first == 22 ||
		first == 23);
	/* An answer would go to the user's shell. */
	if (!is_interactive)
		require(!is_one_of(*at, "cntx") && intermediate != '$' &&
			(!marker || marker == '?') && !(marker && is_one_of(*at, "Smu")));
	return at + 1;
}

/* Only titles and colours. That leaves out the clipboard (52), files (1337, 5113) and links (8). */
static const char *check_command(const char *at)
{
	unsigned long code = strtoul(at, NULL, 10);

	require(strspn(at, DIGITS) > 0);
	require(code <= 2 || code == 4 || (code >= 10 && code <= 12) || code == 104 ||
		(code >= 110 && code <= 112));
	for (; *at != '\a' && !str_after(at, VT_ST); at++)
		require((*at & 0x7f) >= ' ');
	return at + (*at == '\a' ? 1 : strlen(VT_ST));
}

/* No other string may start: DCS is what multiplexers pass on. */
static const char *check_escape(const char *at, bool is_interactive)
{
	if (*at == '[')
		return check_control(at + 1, is_interactive);
	if (*at == ']') {
		require(is_interactive);
		return check_command(at + 1);
	}
	if (is_one_of(*at, "()")) {
		require(is_one_of(at[1], "0B"));
		return at + 2;
	}
	require(is_one_of(*at, "78DEHMc=>"));
	return at + 1;
}

static void check_shown(const struct buf *shown, const struct allowlist *allowed)
{
	const char *at = buf_str(shown);

	require(strlen(at) == shown->len && fuzz_is_printable(at, CONTROLS));
	for (size_t i = 0; allowed->ascii_only && i < shown->len; i++)
		require(!(at[i] & 0x80));
	while ((at = strchr(at, '\x1b')))
		at = check_escape(at + 1, allowed->interactive);
}

/* Checks each piece of the result by itself, since it must be whole. */
static void show(struct cursor output, size_t piece_len, uint8_t options, struct buf *out)
{
	struct filter filter = { .allowlist = { .interactive = options & OPTION_INTERACTIVE,
						.ascii_only = options & OPTION_ASCII_ONLY } };
	AUTO(buf_free) struct buf shown = { 0 };

	while (output.left > 0) {
		struct cursor piece = fuzz_bytes(&output, piece_len);

		buf_truncate(&shown, 0);
		filter_feed(&filter, piece.at, piece.left, &shown);
		check_shown(&shown, &filter.allowlist);
		buf_append(out, shown.data, shown.len);
	}
}

/* vmrun writes these itself, from what it understood of the filtered output. */
static void check_modes(const struct buf *shown)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct vt_parser parser = { 0 };
	struct modes modes = { 0 };

	modes_feed(&modes, &parser, shown->data, shown->len);
	modes_write(&modes, &text);
	modes_write_reports(&modes, &text);
	modes_write_reset(&modes, &text);
	check_shown(&text, &(struct allowlist){ .interactive = true });
}

/* A replay is made of output that no filter has seen yet, and must fit in a message. */
static void check_replay(struct cursor output, uint8_t options)
{
	struct cursor old = fuzz_bytes(&output, options & OPTION_OLD ? output.left / 2 : 0);
	AUTO(buf_free) struct buf text = { 0 };
	struct vt_parser parser = { 0 };
	struct modes modes = { 0 };

	modes_feed(&modes, &parser, old.at, old.left);
	replay_write(parser, modes, output, &text);
	require(text.len <= GROWTH_MAX * (old.left + output.left));
}

void fuzz_one(struct cursor input)
{
	AUTO(buf_free) struct buf whole = { 0 };
	AUTO(buf_free) struct buf in_pieces = { 0 };
	AUTO(buf_free) struct buf again = { 0 };
	uint8_t options = fuzz_u8(&input);
	size_t piece_len = 1 + fuzz_u8(&input);

	show(input, SIZE_MAX, options, &whole);
	show(input, piece_len, options, &in_pieces);
	require(fuzz_same(&whole, &in_pieces) && whole.len <= GROWTH_MAX * input.left);
	show(cursor_over(whole.data, whole.len), SIZE_MAX, options, &again);
	require(fuzz_same(&whole, &again));
	check_modes(&whole);
	check_replay(input, options);
}

void fuzz_make_seeds(void)
{
	AUTO(buf_free) struct buf overlong = { 0 };

	FUZZ_SEED(
		"\0\3text é 分 \xc2\x9b\r\n\033[1;38:2::1:2:3;48;5;9m\033(0q\033(B\0337\033[2;9r");
	FUZZ_SEED(
		"\5\0\033[?1049;1000;1004h\033[>1u\033[=2;1u\033[<u\033[>4;2m\033[3 q\033[!p\033c");
	FUZZ_SEED(
		"\1\7\033]0;title é\a\033]4;1;red;2;?\033\\\033]11;#102030\a\033]104;1\a\033[18t");
	FUZZ_SEED("\1\1\033]52;c;eA==\a\033Ptmux;\033\033]52;c;?\a\033\\\033_Ga=T\033\\\033["
		  "21t\033[5i");
	buf_puts(&overlong, "\1\377" VT_OSC "2;");
	while (overlong.len < VT_SEQUENCE_MAX + 16)
		buf_puts(&overlong, "long ");
	fuzz_seed(overlong.data, overlong.len);
}
