foreach(subject events reclaim sorter text)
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

# Last, so that the log ends with the names of the cases that failed.
add_subdirectory(integration)
