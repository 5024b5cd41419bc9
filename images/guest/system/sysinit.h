/* What systemd would do early in a boot, by the image's own settings. None of it can fail a boot.
 */
#pragma once

void sysinit_run(void);
