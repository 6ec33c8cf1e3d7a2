# All that is built only with LTTng: replaying, recording and its collector, and `view`.

# These two small libraries are loaded into LTTng's own daemons.
add_library(rocm-lttng-preload SHARED preload.c)
target_link_libraries(rocm-lttng-preload PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(rocm-lttng-preload PRIVATE ${URCU_INCLUDE_DIRS})

add_library(rocm-lttng-clock MODULE clock_plugin.c)
target_link_libraries(rocm-lttng-clock PRIVATE rocm-lttng-preload ${LTTNG_UST_COMMON})
target_include_directories(rocm-lttng-clock PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
set_target_properties(rocm-lttng-clock PROPERTIES INSTALL_RPATH $ORIGIN)

add_library(rocm-lttng-linux-provider MODULE ${PROJECT_SOURCE_DIR}/tp/rocm_linux.c)
target_link_libraries(rocm-lttng-linux-provider PRIVATE PkgConfig::LTTNG_UST sanitizers)

install(TARGETS rocm-lttng-clock rocm-lttng-linux-provider rocm-lttng-preload
  DESTINATION ${MODULE_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.c ../sched/collect/*.c ../viewer/*.c)
list(FILTER sources EXCLUDE REGEX "/(preload|clock_plugin)\\.c$")
target_sources(core PRIVATE ${sources})
target_include_directories(core SYSTEM PRIVATE ${LTTNG_CTL_INCLUDE_DIRS})
target_link_libraries(core PUBLIC PkgConfig::DW PkgConfig::TRACEEVENT)
# The host's session daemon must be of the release that liblttng-ctl belongs to.
target_compile_definitions(core PRIVATE LTTNG_CTL_RELEASE="${LTTNG_CTL_VERSION}")

# A program that calls into this folder links this instead of the plain library.
add_library(core-with-lttng INTERFACE)
target_link_libraries(core-with-lttng INTERFACE
  core rocm-lttng-preload PkgConfig::LTTNG_CTL ${CMAKE_DL_LIBS})
add_dependencies(core-with-lttng
  rocm-lttng-clock rocm-lttng-linux-provider rocm-lttng-providers rocm-lttng-user-providers)
target_link_libraries(rocm-lttng PRIVATE core-with-lttng)
