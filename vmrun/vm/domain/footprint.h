/* libvirt and its libraries work for a moment at a VM's start, and then sleep for hours. */
#pragma once

/*
 * Returns the free heap to the kernel, and lets go of the pages of code and constants. Those stay
 * in the page cache, from which they come back on use.
 */
void footprint_shrink(void);
