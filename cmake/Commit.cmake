# A script that every build runs: it writes HEADER, which names the commit of the tree in SOURCE.

# `git archive` fills this in.
set(commit "$Format:%H$")
if(EXISTS ${SOURCE}/.git)
	execute_process(COMMAND git -C ${SOURCE} describe --always --abbrev=40 --exclude=* --dirty
		OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]")
	set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${HEADER} CONTENT [[#define VMRUN_COMMIT "${commit}"
]])
