target_compile_definitions(clock PRIVATE
  $<$<VERSION_GREATER_EQUAL:${BABELTRACE_VERSION},2.1>:HAVE_MIP_1>)
