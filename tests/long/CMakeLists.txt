# What cloud-examples.bats looks at plans with.
add_executable(print-plan print-plan.c)
target_link_libraries(print-plan cloud-init-config common-record)
