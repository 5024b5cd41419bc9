# CMake, Make, Meson, Autotools, Bazel, Conan, vcpkg and the task runners.
triggers:
  install or build:
    - paths: [CMakeLists.txt, "*.cmake", "*.cmake.in"]
      follow: commands
      example:
        given: {CMakeLists.txt: "add_executable(a a.c)\nexecute_process(COMMAND ${PYTHON} gen.py)"}
        flagged: [gen.py, cmake/Flags.cmake]
        spared: [a.c]
    - paths: [Makefile, GNUmakefile, "*.mk", Makefile.am, Makefile.in, justfile, .justfile, "*.just",
              Taskfile.y*ml, Taskfile.dist.y*ml, meson.build]
      follow: commands
      example: {given: {Makefile: "a: a.c\n\tsh gen.sh a.c"}, flagged: [gen.sh, justfile], spared: [a.c]}
    - paths: [CMakePresets.json, CMakeUserPresets.json, configure, configure.ac, autogen.sh, "*.m4",
              SConstruct, SConscript, wscript, xmake.lua, premake5.lua, subprojects/*.wrap,
              conanfile.*, vcpkg.json, vcpkg-configuration.json, .bazelrc, .bazeliskrc, tools/bazel,
              MODULE.bazel, WORKSPACE.bazel, /WORKSPACE, "*.bzl"]
      example: {flagged: [CMakePresets.json, configure.ac, MODULE.bazel]}
