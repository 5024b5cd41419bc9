# C and C++, with the usual build tools.
packages: [gcc, g++, libc6-dev, make, cmake, ninja-build, pkg-config, gdb]
