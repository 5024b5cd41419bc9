#include "common/text/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define WORD_MAX 63

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many insertions, deletions, replacements and swaps of neighbours turn a into b. */
static unsigned distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	uint8_t cost[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			unsigned best = i + j;

			if (i > 0 && j > 0) {
				best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
				best = MIN(best, cost[i - 1][j - 1] +
							 (alike(a[i - 1], b[j - 1]) ? 0U : 1U));
			}
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1U);
			cost[i][j] = best;
		}
	}
	return cost[a_len][b_len];
}

const char *suggest(const char *word, const char *const *candidates)
{
	size_t len = strlen(word);
	unsigned best_distance = len < 5 ? 2 : 3;
	const char *best = NULL;

	for (; len <= WORD_MAX && *candidates; candidates++) {
		size_t candidate_len = strnlen(*candidates, WORD_MAX);
		unsigned d = distance(word, len, *candidates, candidate_len);

		/* An abbreviation counts as one wrong letter. */
		if (len >= 3 && strncasecmp(word, *candidates, len) == 0)
			d = MIN(d, 1U);
		if (d < best_distance) {
			best_distance = d;
			best = *candidates;
		}
	}
	return best;
}
