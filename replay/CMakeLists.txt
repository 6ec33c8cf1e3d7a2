add_library(rocm-lttng-isolation SHARED session/isolation.c)
target_link_libraries(rocm-lttng-isolation PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(rocm-lttng-isolation PRIVATE ${URCU_INCLUDE_DIRS})

add_library(rocm-lttng-clock MODULE session/clock_plugin.c)
target_link_libraries(rocm-lttng-clock PRIVATE rocm-lttng-isolation ${LTTNG_UST_COMMON})
target_include_directories(rocm-lttng-clock PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
set_target_properties(rocm-lttng-clock PROPERTIES INSTALL_RPATH $ORIGIN)

# The reader links no part of LTTng.
add_library(reader STATIC
  base/error.c base/files.c base/id_map.c base/job.c base/text.c
  model/category.c model/census.c model/pool.c model/vocabulary.c
  order/codec.c order/handoff.c order/lanes.c order/ledger.c order/merge.c order/place.c
  order/sorter.c order/spill.c order/timeline.c
  input/database.c input/reader.c
  input/rocpd/catalog.c input/rocpd/columns.c input/rocpd/details.c input/rocpd/info_events.c
  input/rocpd/join.c input/rocpd/names.c input/rocpd/parked.c input/rocpd/rocpd.c
  input/rocpd/scan.c input/rocpd/schema.c)
target_link_libraries(reader PUBLIC
  PkgConfig::GLIB PkgConfig::JSON PkgConfig::SQLITE PkgConfig::URCU Threads::Threads sanitizers)

add_library(session STATIC
  session/anchor.c session/audit.c session/control.c session/daemon.c session/guest.c
  session/keeper.c session/machine.c session/modules.c session/output.c session/pacer.c
  session/rules.c session/session.c session/shift.c session/system.c session/ticket.c
  session/warden.c)
target_link_libraries(session PUBLIC
  reader rocm-lttng-isolation PkgConfig::LTTNG_CTL ${CMAKE_DL_LIBS})
add_dependencies(session rocm-lttng-clock rocm-lttng-guest rocm-lttng-providers)

add_library(cli STATIC
  cli/child.c cli/command.c cli/document.c cli/print.c cli/wall_time.c cli/watch.c)
target_link_libraries(cli PUBLIC reader)

add_executable(rocm-lttng
  trace/compare.c trace/ctf.c trace/graph.c trace/reference.c
  commands/channels.c commands/commands.c commands/info.c commands/inventory.c commands/main.c
  commands/prime.c commands/profiler.c commands/record.c commands/replay.c
  commands/replay_folder.c commands/replay_report.c commands/replay_session.c commands/verify.c)
target_link_libraries(rocm-lttng PRIVATE cli session PkgConfig::BABELTRACE)
target_compile_definitions(rocm-lttng PRIVATE ROCM_LTTNG_VERSION="${PROJECT_VERSION}")
file(RELATIVE_PATH bin_to_modules
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/rocm-lttng)
set_target_properties(rocm-lttng PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH $ORIGIN/${bin_to_modules})

install(TARGETS rocm-lttng)
install(TARGETS rocm-lttng-clock rocm-lttng-isolation DESTINATION ${MODULE_DIR})
