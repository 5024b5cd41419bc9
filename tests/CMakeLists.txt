# tests/unit mirrors the source. Each PART/MODULE/test_*.c is a program that links PART-MODULE.
# Other .c files beside them, and those in tests/unit/support, are helpers.
add_custom_target(unit-tests)

file(GLOB support_sources CONFIGURE_DEPENDS unit/support/*.c)
add_library(test-support STATIC ${support_sources})
target_compile_definitions(test-support PUBLIC
	TEST_BUILD_DIR="${PROJECT_BINARY_DIR}" TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test-support PUBLIC common-wire PkgConfig::cmocka)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit
	unit/*/* unit/vmrun/*/*)
list(FILTER modules EXCLUDE REGEX "^support/|^vmrun/[^/]*$")
foreach(module ${modules})
	string(REGEX REPLACE "^(vmrun/)?(.*)/" "\\2-" library ${module})
	file(GLOB tests CONFIGURE_DEPENDS unit/${module}/test_*.c)
	file(GLOB helpers CONFIGURE_DEPENDS unit/${module}/*.c)
	list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
	foreach(source ${tests})
		cmake_path(GET source STEM stem)
		string(REGEX REPLACE "^test_" "unit-${library}-" test ${stem})
		add_executable(${test} ${source} ${helpers})
		target_link_libraries(${test} test-support ${library})
		# Two levels below the build tree, as libexec is, so that tests find the workers.
		set_target_properties(${test} PROPERTIES
			RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unit)
		add_dependencies(unit-tests ${test})
		add_test(NAME ${test} COMMAND ${test})
		set_tests_properties(${test} PROPERTIES LABELS unit TIMEOUT 600)
	endforeach()
endforeach()

# `./bootstrap check` leaves these out, to stay within two minutes.
set_property(TEST unit-bridge-shares-canary unit-images-guest-journal unit-review-picker-shown
	unit-state-project-task_base unit-task-copy-hiding APPEND PROPERTY LABELS slow)

# The refs that a fetch moves are chosen one module up.
target_link_libraries(unit-state-project-fetch state-work)

# The C library's own parser reads the name server's replies.
target_link_libraries(unit-images-guest-dns resolv)

# Its agents' pushes land through the inbox's code.
target_link_libraries(unit-cli-commands-sequences vm-inbox)

# The sandboxes are tried as each role defines them, and again with the Landlock of Debian 12.
target_link_libraries(unit-common-sandbox-roles bridge-broker bridge-git bridge-hide vm-emulator
	review-reader)
add_executable(old-landlock tools/old-landlock.c)
target_link_libraries(old-landlock common-wire PkgConfig::seccomp)
add_dependencies(unit-tests old-landlock)
foreach(test unit-common-sandbox-roles unit-common-sandbox-sandbox)
	add_test(NAME ${test}-abi2 COMMAND old-landlock 2 $<TARGET_FILE:${test}>)
	set_tests_properties(${test}-abi2 PROPERTIES LABELS unit TIMEOUT 600)
endforeach()

# Tasks and pushes with no VM. It is two levels below the build tree, to find the workers.
add_executable(stand-in tools/stand-in.c)
target_link_libraries(stand-in state-store)
set_target_properties(stand-in PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tools)
add_dependencies(stand-in vmrun-git-program vmrun-inbox-program)

add_executable(hostile-machine tools/hostile-machine.c)
target_link_libraries(hostile-machine cli-serve)
set_target_properties(hostile-machine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tools)

add_executable(flag-rate tools/flag-rate.c)
target_link_libraries(flag-rate review-triggers)
set_target_properties(flag-rate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tools)

file(GLOB bad_disk_sources CONFIGURE_DEPENDS tools/bad-disk/*.c)
add_executable(bad-disk ${bad_disk_sources})
target_link_libraries(bad-disk common-wire PkgConfig::seccomp)
set_target_properties(bad-disk PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tools)

# Programs that tests start.
add_dependencies(unit-tests vmrun-git-program vmrun-inbox-program vmrun-vsock-program
	vmrun-broker-program vmrun-egress-program vmrun-shares-program vmrun-qemu-program
	vmrun-terminal-program)

# Each tests/e2e/*.bats is one test. They share one image, which is built first.
set(e2e_env VMRUN_BUILD_DIR=${PROJECT_BINARY_DIR})
add_test(NAME e2e-image COMMAND bats ${CMAKE_CURRENT_SOURCE_DIR}/e2e/setup/image.bats)
set_tests_properties(e2e-image PROPERTIES
	LABELS e2e TIMEOUT 900 ENVIRONMENT "${e2e_env}" FIXTURES_SETUP image COST 1000)

# These would take CI past half an hour, and are left to the long test `slow`.
set(slow_suites attempts-day away-rescue away-trouble bench checkouts examples faults fork-recovery host-port-flood limits manual other-machine-recovery presets progress recovery rescue-tar resize same-image standby streams tell-recovery)

file(GLOB suites CONFIGURE_DEPENDS e2e/*.bats)
foreach(suite ${suites})
	cmake_path(GET suite STEM stem)
	set(test e2e-${stem})
	if(stem IN_LIST slow_suites)
		set(test slow-${stem})
	endif()
	add_test(NAME ${test} COMMAND bats --timing --print-output-on-failure ${suite})
	set_tests_properties(${test} PROPERTIES
		LABELS e2e TIMEOUT 900 ENVIRONMENT "${e2e_env}" FIXTURES_REQUIRED image COST 100)
endforeach()

add_subdirectory(bench)
add_subdirectory(long)
