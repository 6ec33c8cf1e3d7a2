# For the demangler alone, whose licence allows linking it into any program.
find_library(IBERTY iberty REQUIRED)
find_path(IBERTY_HEADERS libiberty/demangle.h REQUIRED)
target_include_directories(rocm-lttng SYSTEM PRIVATE ${IBERTY_HEADERS})
target_link_libraries(rocm-lttng PRIVATE ${IBERTY})
