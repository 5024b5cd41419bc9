/*
 * Real git in tests. A program that uses any of these sees none of the machine's git settings, and
 * has an identity; so do its children.
 */
#pragma once

#include "common/base/strv.h"

/*
 * Runs git in dir and asserts that it succeeds. Returns its standard output less the last line end,
 * which stays valid until the program ends: test_git("repo", "rev-parse", "HEAD").
 */
#define test_git(dir, ...) test_git_run(dir, ARGV(__VA_ARGS__), NULL, __FILE__, __LINE__)
/* The same, with a string as standard input. */
#define test_git_input(dir, input, ...)                                                            \
	test_git_run(dir, ARGV(__VA_ARGS__), input, __FILE__, __LINE__)
/* Runs git in dir and returns its exit status. */
#define test_git_status(dir, ...) test_git_try(dir, ARGV(__VA_ARGS__))

const char *test_git_run(const char *dir, const char *const *args, const char *input,
			 const char *file, int line);
int test_git_try(const char *dir, const char *const *args);

/* Makes a repository with no commit, on the branch main. */
void test_git_init(const char *dir);

/* Writes and commits one file, and returns the commit's id, which stays valid as above. */
const char *test_git_commit(const char *dir, const char *path, const char *content);

/* Asserts that `git fsck` succeeds and prints nothing. */
void test_git_fsck(const char *dir);

/* A line for each file and folder in a tree: path, mode, times and size. Valid as above. */
const char *test_snapshot(const char *dir);
