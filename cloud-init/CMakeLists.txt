vmrun_module(config LINKS common-wire common-yaml PkgConfig::nettle PkgConfig::zlib)

# The guest's code as a host library, for unit tests.
vmrun_module(guest LINKS common-limits common-wire)

# The program itself is static and never sanitized, so it compiles common/ again. Every boot copies
# it into the guest, so whatever it does not call is dropped, and its symbols too.
file(GLOB_RECURSE guest_sources CONFIGURE_DEPENDS guest/*.c)
foreach(module base text limits os wire)
	get_target_property(sources common-${module} SOURCES)
	list(APPEND guest_sources ${sources})
endforeach()
add_executable(vmrun-guest-program ${guest_sources})
set_target_properties(vmrun-guest-program PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_include_directories(vmrun-guest-program PRIVATE ${PROJECT_BINARY_DIR}/include/cloud-init)
target_compile_options(vmrun-guest-program PRIVATE -ffunction-sections -fdata-sections)
target_link_options(vmrun-guest-program PRIVATE
	-static LINKER:--gc-sections $<$<NOT:$<CONFIG:Debug>>:-s>)
vmrun_libexec(vmrun-guest-program vmrun-guest)
