/* What PAM and a profile would give a command at a login. */
#pragma once

#include "images/guest/system/user.h"

/* Appends the user's variables, then those that etc_dir sets for every login, as pam_env would. */
void login_environment(const struct user *user, const char *etc_dir, struct strv *env);

/* Puts ~/.local/bin on the PATH of env, for any user but root, even before that folder exists. */
void login_add_own_programs(const struct user *user, struct strv *env);

/* Has login shells do the same, since /etc/profile sets PATH anew. The script goes in run_dir. */
int login_extend_profile(const char *run_dir, const char *etc_dir, struct err *err);

/* Records whose login this process is, for getlogin(). */
void login_record(const struct user *user);
