# Babeltrace's bindings are installed for the system's Python, which may not be first on the PATH.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin)
set(selection)
if(ROCM_LTTNG_SANITIZE)
  set(selection -m "not unsanitized")
endif()
# Many tests wait for a daemon, so there is one more worker than cores.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR workers "${cores} + 1")
if(workers GREATER 8)
  set(workers 8)
endif()
add_test(NAME integration COMMAND ${SYSTEM_PYTHON} -B -m pytest -q -n ${workers} ${selection}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(integration PROPERTIES
  ENVIRONMENT ROCM_LTTNG_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 1500)
