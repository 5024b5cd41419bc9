/* The parts of manifests and lockfiles that make a tool run code, or fetch it from elsewhere. */
#pragma once

#include "vmrun/review/triggers/rules.h"

/* Whether the rule flags only some changes of a file's content. */
bool manifests_is_narrow(const struct rule *rule);

/*
 * Each of these returns what changed for the worse, which the caller frees, or NULL. old is empty
 * for a new file. What cannot be understood has changed. The first applies those of the others
 * that a narrow rule asks for, and returns "" if it cannot say what the change is.
 */
char *manifests_compare(const struct rule *rule, struct cursor old, struct cursor new);
char *manifests_compare_hosts(struct cursor old, struct cursor new);
char *manifests_compare_tarballs(json_t *old, json_t *new);
char *manifests_compare_requirements(struct cursor old, struct cursor new);
/* Each is an array of tables or lists of dependencies. */
char *manifests_compare_dependencies(json_t *old, json_t *new);

/* Whether `npm run NAME` would do something else now, through any script that it calls. */
bool manifests_script_differs(struct cursor old, struct cursor new, const char *name);

/* Appends to a package.json's commands its scripts that they call, or that npm runs by itself. */
void manifests_add_scripts(json_t *package, struct buf *commands);
