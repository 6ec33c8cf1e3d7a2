# These two small libraries are loaded into LTTng's own daemons.
add_library(rocm-lttng-preload SHARED lttng/preload.c)
target_link_libraries(rocm-lttng-preload PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(rocm-lttng-preload PRIVATE ${URCU_INCLUDE_DIRS})

add_library(rocm-lttng-clock MODULE lttng/clock_plugin.c)
target_link_libraries(rocm-lttng-clock PRIVATE rocm-lttng-preload ${LTTNG_UST_COMMON})
target_include_directories(rocm-lttng-clock PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
set_target_properties(rocm-lttng-clock PROPERTIES INSTALL_RPATH $ORIGIN)

# Only libiberty's demangler is used, whose licence allows linking it into any program.
find_library(IBERTY iberty REQUIRED)
find_path(IBERTY_HEADERS libiberty/demangle.h REQUIRED)

# Everything below the command line is one internal library. It is static, so the plugin and the
# unit tests take only the parts that they call, and need no LTTng.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/replay/(cli|plugin)/[^/]*$|/lttng/(preload|clock_plugin)\\.c$")
add_library(core STATIC ${sources})
set_target_properties(core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(core SYSTEM PRIVATE ${IBERTY_HEADERS} ${LTTNG_CTL_INCLUDE_DIRS})
target_compile_definitions(core PUBLIC ROCM_LTTNG_VERSION="${PROJECT_VERSION}"
  $<$<VERSION_GREATER_EQUAL:${BABELTRACE_VERSION},2.1>:HAVE_MIP_1>)
target_link_libraries(core PUBLIC PkgConfig::BABELTRACE PkgConfig::GLIB PkgConfig::JSON
  PkgConfig::SQLITE PkgConfig::URCU PkgConfig::YAML ${IBERTY} Threads::Threads m sanitizers)

# A program that calls into the library's lttng/ folder links this instead.
add_library(core-with-lttng INTERFACE)
target_link_libraries(core-with-lttng INTERFACE
  core rocm-lttng-preload PkgConfig::LTTNG_CTL ${CMAKE_DL_LIBS})
add_dependencies(core-with-lttng rocm-lttng-clock rocm-lttng-user-providers rocm-lttng-providers)

# The fuzz targets and the benchmark use the option parser too, so main() is apart from it.
file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(cli STATIC ${sources})
target_link_libraries(cli PUBLIC core)

add_executable(rocm-lttng cli/main.c)
target_link_libraries(rocm-lttng PRIVATE cli core-with-lttng)
file(RELATIVE_PATH bin_to_modules
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/rocm-lttng)
set_target_properties(rocm-lttng PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH $ORIGIN/${bin_to_modules})

install(TARGETS rocm-lttng)
install(TARGETS rocm-lttng-clock rocm-lttng-preload DESTINATION ${MODULE_DIR})

# A folder that needs a further library, or builds a target of its own, has its own CMakeLists.txt.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(part ${part} DIRECTORY)
  add_subdirectory(${part})
endforeach()
