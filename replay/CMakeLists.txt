# Only libiberty's demangler is used, whose licence allows linking it into any program.
find_library(IBERTY iberty REQUIRED)
find_path(DEMANGLE_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(CSV csv REQUIRED)
find_library(YAJL yajl REQUIRED)

# Everything below the command line is one internal library. It is static, so the plugin and the
# unit tests take only the parts that they call, and need no LTTng.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.c)
list(FILTER core_sources EXCLUDE REGEX "/replay/(cli|plugin|lttng|viewer|sched/collect)/[^/]*$")
add_library(core STATIC ${core_sources})
set_target_properties(core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(core SYSTEM PRIVATE ${DEMANGLE_INCLUDE_DIR})
target_compile_definitions(core PUBLIC ROCM_LTTNG_VERSION="${PROJECT_VERSION}"
  $<$<VERSION_GREATER_EQUAL:${BABELTRACE_VERSION},2.1>:HAVE_MIP_1>)
target_link_libraries(core PUBLIC PkgConfig::ARCHIVE PkgConfig::BABELTRACE PkgConfig::GLIB
  PkgConfig::JSON PkgConfig::SECCOMP PkgConfig::SQLITE PkgConfig::URCU PkgConfig::YAML
  ${CSV} ${IBERTY} ${YAJL} Threads::Threads m sanitizers)

# The fuzz targets and the benchmark use the option parser too, so main() is apart from it.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
if(NOT ROCM_LTTNG_WITH_LTTNG)
  list(FILTER cli_sources EXCLUDE REGEX "/cmd_(channels|prime|record|replay|view)\\.c$")
endif()
add_library(cli STATIC ${cli_sources})
target_link_libraries(cli PUBLIC core)

add_executable(rocm-lttng cli/main.c)
target_link_libraries(rocm-lttng PRIVATE cli)
file(RELATIVE_PATH bin_to_modules
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/rocm-lttng)
set_target_properties(rocm-lttng PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH $ORIGIN/${bin_to_modules})
install(TARGETS rocm-lttng)

add_subdirectory(plugin)
if(ROCM_LTTNG_WITH_LTTNG)
  add_subdirectory(lttng)
endif()
