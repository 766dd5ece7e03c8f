# It starts `convoy` for each job, so it needs next to nothing of the engine itself.
add_library(convoy_api SHARED exporter.cpp job.cpp loader.cpp process.cpp
  ../common/file.cpp ../common/library_channel.cpp ../common/text.cpp ../common/utf8.cpp)
target_link_libraries(convoy_api
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::simdjson)
target_compile_features(convoy_api PUBLIC cxx_std_20)
target_compile_options(convoy_api PRIVATE -ffunction-sections)
target_link_options(convoy_api PRIVATE LINKER:--gc-sections,--as-needed)
target_include_directories(convoy_api
  INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR}/convoy)
target_compile_definitions(convoy_api PRIVATE CONVOY_PROGRAM_FROM_LIBRARY="${program}")
set_target_properties(convoy_api PROPERTIES
  OUTPUT_NAME convoy EXPORT_NAME Convoy VERSION ${PROJECT_VERSION} SOVERSION 0
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(ConvoyConfigVersion.cmake COMPATIBILITY SameMinorVersion)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Convoy)
install(TARGETS convoy_api EXPORT Convoy)
install(EXPORT Convoy NAMESPACE Convoy:: FILE ConvoyConfig.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ConvoyConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include/ TYPE INCLUDE)

# Here only for the linter. The tests build it as users do.
add_library(convoy_examples OBJECT EXCLUDE_FROM_ALL ../examples/library/readings.cpp)
target_link_libraries(convoy_examples PRIVATE convoy_api)
