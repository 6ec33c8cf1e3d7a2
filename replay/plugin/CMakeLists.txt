file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(babeltrace-plugin-rocm MODULE ${sources})
target_link_libraries(babeltrace-plugin-rocm PRIVATE core)
# It is never unloaded: SQLite, which the process may go on using, keeps pointers into it.
target_link_options(babeltrace-plugin-rocm PRIVATE LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_definitions(babeltrace-plugin-rocm PRIVATE
  VERSION_MAJOR=${PROJECT_VERSION_MAJOR} VERSION_MINOR=${PROJECT_VERSION_MINOR}
  VERSION_PATCH=${PROJECT_VERSION_PATCH})

# Babeltrace loads every library in a plugin folder, so this one is alone in its own.
set_target_properties(babeltrace-plugin-rocm PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugin)
install(TARGETS babeltrace-plugin-rocm DESTINATION ${CMAKE_INSTALL_LIBDIR}/babeltrace2/plugins)
