/*
 * Puts a secret into a checkout by random, ordinary use of git, and leaves it on no branch or tag.
 *   VMRUN_TEST_SEED      the first seed (1)
 *   VMRUN_TEST_CANARIES  how many seeds to try (3)
 */
#pragma once

#include <stdbool.h>

#define CANARY "canary-in-the-checkout"
#define CANARY_CONTROL "committed-in-the-checkout" /* stays on the branch main */

/* is_clean: no branch, tag or HEAD now reaches the canary, and only an ignored file has it. */
typedef void canary_look_fn(const char *checkout, bool is_clean);

/* Makes a checkout in parent for each seed in turn, and calls look after every step in it. */
void canary_play(const char *parent, canary_look_fn *look);

/* Whether text is in any file under dir, or in any object of any pack there. */
bool canary_is_under(const char *dir, const char *text);
