/* The fields of a reader's answer: put in inside the sandbox, and taken out, untrusted, outside. */
#pragma once

#include "vmrun/review/draft/comparison.h"
#include "vmrun/review/triggers/triggers.h"

void answer_put_number(struct buf *out, uint64_t number);
void answer_put_bytes(struct buf *out, struct cursor bytes);
void answer_put_id(struct buf *out, const git_oid *id);
void answer_put_changes(struct buf *out, const struct change_list *changes);
void answer_put_findings(struct buf *out, const struct finding_list *findings);
void answer_put_comparison(struct buf *out, const struct comparison *comparison);

/* Taking never fails: what is damaged comes out empty, and answer_end() then tells. */
struct answer {
	struct cursor rest;
	bool is_damaged;
};

/* A number over max is damage. */
uint64_t answer_take_number(struct answer *in, uint64_t max);
struct cursor answer_take_bytes(struct answer *in);
git_oid answer_take_id(struct answer *in);
/* Each change has a path. */
void answer_take_changes(struct answer *in, struct change_list *out);
/* Each has a path and a trigger. The caller checks the index of its change. */
void answer_take_findings(struct answer *in, struct finding_list *out);
/* Its lines point into the answer, and its sides have only a kind and a size. */
void answer_take_comparison(struct answer *in, struct comparison *out);
/* All that is left. It may hold no control character but a tab, a line's end or a colour. */
struct cursor answer_take_display(struct answer *in);

int answer_end(const struct answer *in, struct err *err);
