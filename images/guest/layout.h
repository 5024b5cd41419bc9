/* Where the guest program puts things. What the host must know as well is in wire/guest.h. */
#pragma once

#include "common/wire/guest.h"

#define ROOT_DEVICE "/dev/vda"
#define ROOT_DEVICE_SYSFS "/sys/block/vda"
#define CRASHED_DEVICE "/dev/vdb" /* in a rescue */

#define RUN_DIR "/run/vmrun"
#define HOST_DIR GUEST_FS_DIR
#define BASE_OBJECTS_DIR HOST_DIR "/" GUEST_FS_BASE "/objects"
#define SHARES_DIR "/shares"
#define SHARE_LINKS_RECORD "/var/lib/vmrun-share-links"
#define CRASHED_ROOT_DIR RUN_DIR "/crashed"

#define USER_RUNTIME_DIR "/run/user/" /* and the user's id */

#define IMAGE_ENV_DIR RUN_DIR "/image"
#define PROJECT_ENV_PATH "/var/lib/vmrun-environment"
#define SERVICE_LOG_DIR RUN_DIR "/services"

#define NETWORK_DIR RUN_DIR "/network"
#define REFUSALS_PATH RUN_DIR "/refusals"

#define ZONES_DIR "/usr/share/zoneinfo"

#define DISK_TEMP_DIRS "/tmp", "/var/tmp"

#define SAVE_RUN_DIR RUN_DIR "/save"
#define SAVE_DISK_DIR "/var/lib/vmrun"

#define LFS_FILTER_NAME "vmrun-lfs"
#define LFS_FILTER_PATH RUN_DIR "/" LFS_FILTER_NAME

#define BOOT_FILES_DIR RUN_DIR "/boot-files"

#define REPORT_NAME "vmrun-report"
#define REPORT_LINK "/usr/bin/" REPORT_NAME
#define REPORT_SOCKET RUN_DIR "/reports"

#define MODPROBE_NAME "vmrun-modprobe"
#define MODPROBE_PATH RUN_DIR "/" MODPROBE_NAME

#define REMOTE_HELPER_NAME "git-remote-vsock"
#define REMOTE_HELPER_PATH RUN_DIR "/" REMOTE_HELPER_NAME
#define REMOTE_HELPER_LINK "/usr/bin/" REMOTE_HELPER_NAME
