# The language, warnings and hardening that all code is compiled with.

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_CXX_STANDARD 17) # for the one file that calls toml++
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
# Assertions guard against our own bugs, so they stay on in every build.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_FLAGS_RELEASE "-O2")

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(
	-Wall -Wextra -Wformat=2 -Wshadow -Wundef -Wvla -Wwrite-strings -Wpointer-arith
	"$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wstrict-prototypes>" -Wimplicit-fallthrough
	$<$<COMPILE_LANG_AND_ID:C,GNU>:-Wjump-misses-init>
	$<$<BOOL:${VMRUN_WERROR}>:-Werror>
	-fstack-protector-strong -fstack-clash-protection)
# Assertions name a file as the tree does, and not by where it was built.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= -fmacro-prefix-map=${PROJECT_BINARY_DIR}/=)
add_link_options(LINKER:-z,relro,-z,now LINKER:--as-needed)

# Host code only: the guest program is static, which the sanitizers do not support.
add_library(host-flags INTERFACE)
if(VMRUN_SANITIZE OR VMRUN_FUZZ)
	set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
	if(VMRUN_FUZZ)
		list(APPEND sanitizers -fsanitize=fuzzer-no-link -fprofile-instr-generate -fcoverage-mapping)
		# clang 14 does not count a clean-up attribute as a use.
		target_compile_options(host-flags INTERFACE -Wno-unused-variable)
	endif()
	target_compile_options(host-flags INTERFACE ${sanitizers} -fno-omit-frame-pointer)
	target_link_options(host-flags INTERFACE ${sanitizers})
else()
	target_compile_options(host-flags INTERFACE
		$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2>)
endif()
