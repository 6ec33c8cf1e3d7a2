# libarchive decompresses and unpacks, and yajl and libcsv parse the text formats as streams.
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive>=3.3.3)
find_library(YAJL yajl REQUIRED)
find_library(CSV csv REQUIRED)
target_link_libraries(core PUBLIC PkgConfig::ARCHIVE ${YAJL} ${CSV})
