# The least that the compile row needs.
name: bench-compiler
packages: [gcc, libc6-dev, make]
