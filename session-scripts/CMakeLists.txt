add_custom_command(OUTPUT rocm.lttng
  COMMAND ${CMAKE_COMMAND} -E env ROCM_LTTNG=$<TARGET_FILE:rocm-lttng>
    ${CMAKE_CURRENT_SOURCE_DIR}/session-file.sh > rocm.lttng
  DEPENDS rocm-lttng session-file.sh)
add_custom_target(session-file ALL DEPENDS rocm.lttng)

set(destination ${CMAKE_INSTALL_DATADIR}/rocm-lttng/session-scripts)
install(PROGRAMS
  create-kernel-session.sh create-session.sh live-session.sh relay-session.sh
  replay-cluster.sh snapshot-session.sh
  DESTINATION ${destination})
install(FILES common.sh ${CMAKE_CURRENT_BINARY_DIR}/rocm.lttng DESTINATION ${destination})
