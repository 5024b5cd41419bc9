# How the tree maps to targets: a part holds modules, and a module is one subfolder.

# vmrun_module(NAME [PROGRAM name] [LINKS target...])
# The subfolder NAME, less its main.c, becomes the library PART-NAME, which tests can link.
# With PROGRAM, main.c becomes that executable in libexec.
function(vmrun_module name)
	cmake_parse_arguments(arg "" PROGRAM LINKS ${ARGN})
	cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME part)
	set(library ${part}-${name})
	file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c ${name}/*.cpp)
	list(FILTER sources EXCLUDE REGEX "/main\\.c$")
	add_library(${library} STATIC ${sources})
	target_link_libraries(${library} PUBLIC host-flags ${arg_LINKS})
	if(arg_PROGRAM)
		vmrun_program(${arg_PROGRAM} ${name}/main.c ${library})
	endif()
endfunction()

# vmrun_program(NAME SOURCE target...)
function(vmrun_program name source)
	add_executable(${name}-program ${source})
	target_link_libraries(${name}-program host-flags ${ARGN})
	vmrun_libexec(${name}-program ${name})
endfunction()

# The build tree is laid out like an installation, so that programs find each other the same way.
function(vmrun_libexec target name)
	set_target_properties(${target} PROPERTIES
		OUTPUT_NAME ${name}
		RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/vmrun)
	install(TARGETS ${target} DESTINATION libexec/vmrun)
endfunction()

# vmrun_data(FILES|PROGRAMS FOLDER GLOB)
# Puts files in that folder of both the build tree and an installation.
function(vmrun_data kind folder glob)
	file(GLOB files CONFIGURE_DEPENDS ${glob})
	foreach(file ${files})
		cmake_path(GET file FILENAME name)
		configure_file(${file} ${PROJECT_BINARY_DIR}/${folder}/${name} COPYONLY)
	endforeach()
	install(${kind} ${files} DESTINATION ${folder})
endfunction()

# vmrun_man_page(NAME SECTION SOURCE)
function(vmrun_man_page name section source)
	set(folder share/man/man${section})
	set(page ${PROJECT_BINARY_DIR}/${folder}/${name}.${section})
	file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
	add_custom_command(OUTPUT ${page}.gz
		COMMAND ${scdoc} <${source} >${page}
		COMMAND gzip --best --no-name --force ${page}
		DEPENDS ${source})
	add_custom_target(${name}-man-page ALL DEPENDS ${page}.gz)
	install(FILES ${page}.gz DESTINATION ${folder})
endfunction()
