# The documentation that is installed, and the Debian package.

install(FILES README.md CHANGELOG.md DESTINATION share/doc/vmrun COMPONENT manual)
install(FILES LICENSE DESTINATION share/doc/vmrun RENAME copyright COMPONENT manual)
install(DIRECTORY docs DESTINATION share/doc/vmrun COMPONENT manual)
install(FILES packaging/apparmor DESTINATION share/vmrun)
install(FILES packaging/90-vmrun.preset DESTINATION lib/systemd/system-preset)

# The package depends on what ./bootstrap installs to run vmrun, and on the libraries that it links.
set(run_list ${PROJECT_SOURCE_DIR}/scripts/packages/run)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${run_list})
file(STRINGS ${run_list} run_packages REGEX "^[a-z]")
list(TRANSFORM run_packages REPLACE " .*" "")
list(TRANSFORM run_packages REPLACE "^git$" "git (>= 1:2.39)")
list(JOIN run_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
	${PROJECT_SOURCE_DIR}/packaging/postinst ${PROJECT_SOURCE_DIR}/packaging/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_PACKAGE_CONTACT "The vmrun authors" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "throwaway microVMs for coding agents")
set(CPACK_PACKAGE_DESCRIPTION [[
vmrun gives each task a KVM guest that can read your checkouts and can write
nothing on your machine. Its work comes back only as git commits, which you
review and turn, hunk by hunk, into commits of your own.]])
# Whatever the umask of whoever builds it.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
	OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
