/*
 * The fields of GUEST_USER_DATA: a plan that the host has checked and put in cloud-init's order.
 * Each "step" field begins a step, whose own fields follow it. Bytes are in base64. The guest
 * stops at the first step that fails.
 *
 * Every step has
 *   title       for errors: "FILE:LINE: KEY"
 *   every_boot  1 if it is repeated when the task is resumed
 *
 * step=file      path; content; mode, in octal; user and group, by name or number, each absent if
 *                it is to stay as it is; append: 1 to add to the file
 * step=script    content, which starts with #!. Run as root, in /
 * step=hostname  name; fqdn, if known
 * step=timezone  zone
 * step=ca_certs  remove_defaults: 1 or 0; cert..., as PEM text
 * step=group     name; member...
 * step=user      name, and any of: uid, gecos, homedir, primary_group, shell, expiredate, inactive,
 *                passwd (a hash, for a new user only), hashed_passwd, plain_text_passwd; group...,
 *                sudo..., ssh_key...; and as 1 or 0: system, no_create_home, no_user_group,
 *                no_log_init, create_groups, lock_passwd
 * step=delegate  the only step, if the real cloud-init is needed: key, the first that calls for
 *                it; content, the whole file; packages_installed: 1 if its packages are in a layer;
 *                upgraded: 1 if its package_upgrade is
 */
#pragma once

#define USERDATA_BYTES_MAX (1 << 20)

/* Said by the host if it knows what the image has, or else by the guest. Takes the key. */
#define USERDATA_LACKS_CLOUD_INIT "only the real cloud-init can apply '%s', and the image lacks it"
#define USERDATA_ADD_CLOUD_INIT "Add `packages: [cloud-init]` to the file, or remove the key."
