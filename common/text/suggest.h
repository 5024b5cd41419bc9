/* Finds what a mistyped word was meant to be. */
#pragma once

/* The candidate nearest to word, or NULL if none is near. candidates ends in NULL. */
const char *suggest(const char *word, const char *const *candidates);
