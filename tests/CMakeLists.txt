foreach(subject events sorter text)
  add_executable(test_${subject} unit/test_${subject}.c)
  target_link_libraries(test_${subject} PRIVATE reader)
  add_test(NAME unit_${subject} COMMAND test_${subject})
endforeach()

add_subdirectory(fuzz)

add_executable(workload standin/workload.c)
target_link_libraries(workload PRIVATE PkgConfig::GLIB PkgConfig::LTTNG_UST PkgConfig::SQLITE)

add_executable(trainer standin/trainer.c)
target_link_libraries(trainer PRIVATE PkgConfig::GLIB PkgConfig::SQLITE)

add_executable(floor benchmark/floor.c)
target_link_libraries(floor PRIVATE cli session)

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
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(integration PROPERTIES
  ENVIRONMENT ROCM_LTTNG_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
