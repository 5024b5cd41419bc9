# All that the benchmark's bare guests run.
foreach(program init reader builder)
	add_executable(bench-${program} ${program}.c)
	set_target_properties(bench-${program} PROPERTIES
		OUTPUT_NAME ${program} POSITION_INDEPENDENT_CODE OFF)
	target_link_options(bench-${program} PRIVATE -static -s)
endforeach()
target_sources(bench-reader PRIVATE bare.c)
target_sources(bench-builder PRIVATE bare.c)
