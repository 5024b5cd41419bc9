#include "cloud-init/steps/sudo_ssh.h"

#include <sys/stat.h>

#include "cloud-init/steps/passwd.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define SUDOERS "/etc/sudoers"
#define SUDOERS_DIR SUDOERS ".d"
#define SUDOERS_RULES SUDOERS_DIR "/90-cloud-init-users"

#define BLANKS " \t\r\n"

static int append_sudoers(const struct target *target, const char *path, const struct buf *lines,
			  struct err *err)
{
	const struct target_file file = { .path = path, .mode = 0440, .append = true };

	return target_write(target, &file, lines, err);
}

static int include_sudoers_dir(const struct target *target, struct err *err)
{
	AUTO_FREE char *dir = target_path(target, SUDOERS_DIR);
	AUTO(buf_free) struct buf text = { 0 };

	if (target_read(target, SUDOERS, &text, err) < 0 || dir_make(dir, 0755, err) < 0)
		return -1;
	if (chmod(dir, 0750) < 0)
		return err_sys(err, "cannot set the mode of " SUDOERS_DIR);
	if (strstr(buf_str(&text), "includedir " SUDOERS_DIR))
		return 0;
	buf_truncate(&text, 0);
	buf_puts(&text, "\n#includedir " SUDOERS_DIR "\n");
	return append_sudoers(target, SUDOERS, &text, err);
}

int sudo_add_rules(const struct target *target, const char *user, const struct strv *rules,
		   struct err *err)
{
	AUTO_FREE char *path = target_path(target, SUDOERS_RULES);
	AUTO(buf_free) struct buf lines = { 0 };

	if (rules->len == 0)
		return 0;
	if (!file_exists(path))
		buf_puts(&lines, "# Created by vmrun, from user-data\n");
	buf_printf(&lines, "\n# User rules for %s\n", user);
	for (size_t i = 0; i < rules->len; i++)
		buf_printf(&lines, "%s %s\n", user, rules->items[i]);
	if (include_sudoers_dir(target, err) < 0)
		return -1;
	return append_sudoers(target, SUDOERS_RULES, &lines, err);
}

static const char *next_word(const char *text)
{
	text += strcspn(text, BLANKS);
	return text + strspn(text, BLANKS);
}

/* The word after the key's type, which options may precede. NULL if the line holds no key. */
static char *extract_key(const char *line)
{
	const char *word = line + strspn(line, BLANKS);

	if (*word == '#')
		return NULL;
	for (; *word; word = next_word(word)) {
		const char *key = next_word(word);

		/* Every key starts with the length of its type's name, as four bytes. */
		if ((str_after(word, "ssh-") || str_after(word, "ecdsa-") ||
		     str_after(word, "sk-")) &&
		    str_after(key, "AAAA"))
			return xstrndup(key, strcspn(key, BLANKS));
	}
	return NULL;
}

static void add_or_replace_key(struct strv *lines, const char *line)
{
	AUTO_FREE char *key = extract_key(line);
	bool replaced = false;

	for (size_t i = 0; key && i < lines->len; i++) {
		AUTO_FREE char *other = extract_key(lines->items[i]);

		if (other && str_eq(other, key)) {
			str_replace(&lines->items[i], line);
			replaced = true;
		}
	}
	if (!replaced)
		strv_push(lines, line);
}

static int merge_keys(const struct target *target, const char *path, const struct strv *keys,
		      struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	if (target_read(target, path, &text, err) < 0)
		return -1;
	strv_split(&lines, buf_str(&text), text.len, '\n');
	for (size_t i = 0; i < keys->len; i++)
		add_or_replace_key(&lines, keys->items[i]);
	buf_truncate(&text, 0);
	for (size_t i = 0; i < lines.len; i++) {
		buf_puts(&text, lines.items[i]);
		buf_chomp(&text);
		buf_puts(&text, "\n");
	}
	return target_write(target, &(struct target_file){ .path = path }, &text, err);
}

/* Makes a private folder or empty file for the user, unless there is one. */
static int create_if_missing(const struct target *target, const char *name, mode_t type,
			     const struct account *owner, struct err *err)
{
	AUTO_FREE char *path = target_path(target, name);

	if (file_exists(path))
		return 0;
	if ((type == S_IFDIR ? mkdir(path, 0700) : mknod(path, type | 0600, 0)) < 0 ||
	    chown(path, owner->uid, owner->gid) < 0)
		return err_sys(err, "cannot create %s", name);
	return 0;
}

int ssh_add_keys(const struct target *target, const char *user, const struct strv *keys,
		 struct err *err)
{
	AUTO_FREE char *home = NULL;
	AUTO_FREE char *dir = NULL;
	AUTO_FREE char *file = NULL;
	struct account account;

	if (keys->len == 0)
		return 0;
	if (!passwd_find_user(target, user, &account))
		return err_set(err, "there is no user '%s'", user);
	home = target_path(target, account.home);
	dir = xasprintf("%s/.ssh", account.home);
	file = xasprintf("%s/authorized_keys", dir);
	if (dir_make(home, 0755, err) < 0 ||
	    create_if_missing(target, dir, S_IFDIR, &account, err) < 0 ||
	    create_if_missing(target, file, S_IFREG, &account, err) < 0)
		return -1;
	return merge_keys(target, file, keys, err);
}
