cmake_minimum_required(VERSION 3.25)
project(vmrun VERSION 0.2.0 LANGUAGES C CXX)

option(VMRUN_SANITIZE "Build host code with ASan and UBSan" OFF)
option(VMRUN_FUZZ "Build the fuzz targets, with clang, ASan, UBSan and coverage" OFF)
option(VMRUN_WERROR "Treat compiler warnings as errors" OFF)

include(CTest)
include(cmake/Flags.cmake)
include(cmake/Libraries.cmake)
include(cmake/Modules.cmake)

# The parts, from the bottom up. scripts/check-parts says which may use which.
foreach(part common bridge cloud-init images vmrun/state vmrun/vm vmrun/task vmrun/review vmrun/cli)
	add_subdirectory(${part})
endforeach()

include(cmake/Package.cmake)

if(BUILD_TESTING)
	add_subdirectory(tests)
endif()
if(BUILD_TESTING OR VMRUN_FUZZ)
	add_subdirectory(tests/fuzz)
endif()
