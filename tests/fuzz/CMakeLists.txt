# With VMRUN_FUZZ, each target becomes the program tests/fuzz/NAME, two levels down so that it finds
# libexec. Any other build only compiles them, which keeps them in step with the code and shows
# them to clang-tidy.
add_custom_target(fuzz-targets)

add_library(fuzz-support OBJECT fuzz.c)
target_link_libraries(fuzz-support PUBLIC common-wire)

add_library(fuzz-far OBJECT far.c)
target_link_libraries(fuzz-far PUBLIC fuzz-support bridge-egress)

add_library(fuzz-trees OBJECT trees.c)
target_link_libraries(fuzz-trees PUBLIC fuzz-support review-triggers)

# fuzz_target(NAME target...), from NAME.c or NAME/*.c
function(fuzz_target name)
	file(GLOB sources CONFIGURE_DEPENDS ${name}.c ${name}/*.c)
	if(VMRUN_FUZZ)
		add_executable(fuzz-${name} ${sources})
		target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
		set_target_properties(fuzz-${name} PROPERTIES
			OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
		add_dependencies(fuzz-targets fuzz-${name})
	else()
		add_library(fuzz-${name} OBJECT ${sources})
	endif()
	target_link_libraries(fuzz-${name} fuzz-support ${ARGN})
endfunction()

fuzz_target(wire)
fuzz_target(git-request bridge-git)
fuzz_target(virtqueue bridge-vhost)
fuzz_target(vsock bridge-vsock)
fuzz_target(push-check bridge-git)
fuzz_target(proxy bridge-egress bridge-broker)
fuzz_target(proxy-loop fuzz-far)
fuzz_target(broker-loop fuzz-far bridge-broker -Wl,--wrap=curl_multi_add_handle)
fuzz_target(vhost-user bridge-vhost -Wl,--wrap=accept4)
fuzz_target(triggers fuzz-trees)
fuzz_target(terminal bridge-terminal)
fuzz_target(fuse bridge-shares)
fuzz_target(hide-rules bridge-hide)
fuzz_target(pack-meter bridge-git)
fuzz_target(draft fuzz-trees review-picker)
fuzz_target(link cli-report images-archive)
