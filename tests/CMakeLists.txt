# tests/unit/FOLDER/MODULE/test_*.c each become a program that links the library FOLDER-MODULE.
# Other .c files beside them, and those in tests/unit/support, are helpers.
add_custom_target(unit-tests)

file(GLOB support_sources CONFIGURE_DEPENDS unit/support/*.c)
add_library(test-support STATIC ${support_sources})
target_include_directories(test-support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test-support PUBLIC
	TEST_BUILD_DIR="${PROJECT_BINARY_DIR}" TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test-support PUBLIC common-wire PkgConfig::cmocka)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*/*)
list(FILTER modules EXCLUDE REGEX "^support/")
foreach(module ${modules})
	string(REPLACE / - library ${module})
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
		set_tests_properties(${test} PROPERTIES LABELS unit TIMEOUT 120)
	endforeach()
endforeach()

# Programs that tests start.
add_dependencies(unit-tests vmrun-git-program vmrun-inbox-program vmrun-vsock-program
	vmrun-shares-program)
