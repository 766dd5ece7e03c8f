convoy_library(convoy_common)
target_link_libraries(convoy_common
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE convoy_proto FastFloat::fast_float nlohmann_json::nlohmann_json ${PG_QUERY}
          PkgConfig::expat PkgConfig::icu-uc PkgConfig::libarchive PkgConfig::libcrypto
          PkgConfig::libcurl PkgConfig::libhwy PkgConfig::libpq PkgConfig::libxxhash
          PkgConfig::libzmq PkgConfig::libzstd PkgConfig::odbc PkgConfig::pugixml
          PkgConfig::simdjson PkgConfig::xlsxwriter PkgConfig::libisal)

if(Parquet_FOUND AND Parquet_VERSION VERSION_GREATER_EQUAL 22)
  add_subdirectory(formats/arrow/program)
else()
  message(NOTICE "Apache Arrow 22 or later is not found, so this build will not read or write Parquet")
endif()
