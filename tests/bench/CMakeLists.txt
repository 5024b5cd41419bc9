# All that the bare guest of tests/bench/launch runs.
add_executable(bench-init init.c)
set_target_properties(bench-init PROPERTIES OUTPUT_NAME init POSITION_INDEPENDENT_CODE OFF)
target_link_options(bench-init PRIVATE -static -s)
