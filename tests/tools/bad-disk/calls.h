/* The system calls that change a disk: catching them with seccomp, and telling what each is for. */
#pragma once

#include <seccomp.h>
#include <stdbool.h>

enum effect {
	EFFECT_WRITE, /* or rename */
	EFFECT_OPEN,
	EFFECT_CREATE,
	EFFECT_REMOVE,
	EFFECT_SYNC,
	EFFECT_SYNC_ALL,
};

struct call {
	const char *name;
	enum effect effect;
	char *path;  /* as its caller knows it */
	char *route; /* a path by which we reach the same */
};

/* Holds up each such call of this process and its descendants. Returns the listener. */
int calls_intercept(void);

/* Returns false for a call that would change nothing under disk, which is a real path. */
bool call_read(const struct seccomp_notif *request, const char *disk, struct call *out);
void call_free(struct call *call);
