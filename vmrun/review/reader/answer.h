/*
 * The format in which the sandboxed reader sends its results. answer_put_*() run inside the
 * sandbox. answer_take_*() run outside it, and trust nothing that they read.
 */
#pragma once

#include "vmrun/review/draft/comparison.h"
#include "vmrun/review/triggers/triggers.h"

void answer_put_number(struct buf *out, uint64_t number);
void answer_put_bytes(struct buf *out, struct cursor bytes);
void answer_put_id(struct buf *out, const git_oid *id);
void answer_put_changes(struct buf *out, const struct change_list *changes);
void answer_put_findings(struct buf *out, const struct finding_list *findings);
void answer_put_comparison(struct buf *out, const struct comparison *comparison);

/* The take functions never fail: a damaged field comes out empty, and answer_end() reports it. */
struct answer {
	struct cursor rest;
	bool is_damaged;
};

/* A number over max counts as damage. */
uint64_t answer_take_number(struct answer *in, uint64_t max);
struct cursor answer_take_bytes(struct answer *in);
git_oid answer_take_id(struct answer *in);
/* Every change that is returned has a path. */
void answer_take_changes(struct answer *in, struct change_list *out);
/* Every finding has a path and a trigger. The caller must check finding.change against its list. */
void answer_take_findings(struct answer *in, struct finding_list *out);
/* The lines point into the answer. Of each side's content, only the kind and the size are set. */
void answer_take_comparison(struct answer *in, struct comparison *out);
/*
 * Takes the rest, as text for a terminal: the only control characters allowed are tabs, newlines
 * and colours.
 */
struct cursor answer_take_display(struct answer *in);

int answer_end(const struct answer *in, struct err *err);
