cmake_minimum_required(VERSION 3.21)
project(rocm-lttng VERSION 0.1.0 LANGUAGES C)

include(CheckIPOSupported)
include(CheckSymbolExists)
include(GNUInstallDirs)

option(ROCM_LTTNG_WERROR "Treat warnings as errors" OFF)
option(ROCM_LTTNG_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(ROCM_LTTNG_LTO "Optimise across files" ON)
option(BUILD_TESTING "Build the tests and the benchmark" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(BABELTRACE REQUIRED IMPORTED_TARGET babeltrace2>=2.0)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(JSON REQUIRED IMPORTED_TARGET json-c>=0.14)
pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl>=2.13)
pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust>=2.13)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.31)
pkg_check_modules(URCU REQUIRED IMPORTED_TARGET liburcu-cds)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
find_library(LTTNG_UST_COMMON lttng-ust-common HINTS ${LTTNG_UST_LIBRARY_DIRS} REQUIRED)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes)
if(ROCM_LTTNG_WERROR)
  add_compile_options(-Werror)
endif()
include_directories(${PROJECT_SOURCE_DIR})

# LTTng 2.14 and 2.15 have settings that replace a workaround, or change a default.
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::LTTNG_CTL)
check_symbol_exists(lttng_channel_set_allocation_policy lttng/lttng.h HAVE_CHANNEL_ALLOCATION_POLICY)
check_symbol_exists(lttng_session_descriptor_set_trace_format lttng/lttng.h HAVE_TRACE_FORMAT)
add_compile_definitions(
  $<$<BOOL:${HAVE_CHANNEL_ALLOCATION_POLICY}>:HAVE_CHANNEL_ALLOCATION_POLICY>
  $<$<BOOL:${HAVE_TRACE_FORMAT}>:HAVE_TRACE_FORMAT>)

# Linked by all but the two libraries that LTTng's own daemons load, which have no sanitizer.
add_library(sanitizers INTERFACE)
if(ROCM_LTTNG_SANITIZE)
  set(flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(sanitizers INTERFACE ${flags})
  target_link_options(sanitizers INTERFACE ${flags})
else()
  # Each row passes through many small functions, ours and SQLite's.
  if(ROCM_LTTNG_LTO)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  endif()
  add_compile_options(-fno-plt)
endif()

# The program finds its libraries relative to itself, so an installation can be moved.
set(MODULE_DIR ${CMAKE_INSTALL_LIBDIR}/rocm-lttng)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_subdirectory(tp)
add_subdirectory(replay)
add_subdirectory(session-scripts)
add_subdirectory(trace-compass)
add_subdirectory(packaging)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
