cmake_minimum_required(VERSION 3.25)
project(vmrun VERSION 0.2.0 LANGUAGES C CXX)

option(VMRUN_SANITIZE "Build host code with ASan and UBSan" OFF)
option(VMRUN_FUZZ "Build the fuzz targets, with clang, ASan, UBSan and coverage" OFF)
option(VMRUN_WERROR "Treat compiler warnings as errors" OFF)

include(CTest)
include(cmake/Flags.cmake)
include(cmake/Libraries.cmake)
include(cmake/Modules.cmake)

# Each folder, and the folders whose headers it may include.
vmrun_folder(common)
vmrun_folder(bridge USES common)
vmrun_folder(cloud-init USES common)
vmrun_folder(images USES cloud-init common)
vmrun_folder(vmrun USES images cloud-init bridge common)

include(cmake/Package.cmake)

if(BUILD_TESTING)
	add_subdirectory(tests)
endif()
if(BUILD_TESTING OR VMRUN_FUZZ)
	add_subdirectory(tests/fuzz)
endif()
