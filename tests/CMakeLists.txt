file(GLOB units CONFIGURE_DEPENDS unit/test_*.c)
foreach(unit ${units})
  get_filename_component(name ${unit} NAME_WE)
  add_executable(${name} ${unit})
  target_link_libraries(${name} PRIVATE core)
  add_test(NAME unit_${name} COMMAND ${name})
endforeach()

add_subdirectory(fuzz)

add_executable(workload standin/workload.c)
target_link_libraries(workload PRIVATE PkgConfig::GLIB PkgConfig::LTTNG_UST PkgConfig::SQLITE)

add_executable(trainer standin/trainer.c)
target_link_libraries(trainer PRIVATE PkgConfig::GLIB PkgConfig::SQLITE)

add_executable(switcher benchmark/switcher.c)
target_link_libraries(switcher PRIVATE PkgConfig::GLIB)

add_executable(floor benchmark/floor.c)
target_link_libraries(floor PRIVATE cli core-with-lttng)

# Last, so that the log ends with the names of the cases that failed.
add_subdirectory(integration)
