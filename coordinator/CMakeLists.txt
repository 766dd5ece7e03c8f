convoy_library(convoy_coordinator)
target_link_libraries(convoy_coordinator
  PUBLIC convoy_common
  PRIVATE convoy_worker Boost::program_options nlohmann_json::nlohmann_json PkgConfig::cpp-httplib
          PkgConfig::icu-uc prometheus-cpp::core ${PG_QUERY})
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS CONVOY_VERSION="${PROJECT_VERSION}")

add_executable(convoy cli/main.cpp)
target_link_libraries(convoy PRIVATE convoy_coordinator)
add_dependencies(convoy convoy-worker)
install(TARGETS convoy)
foreach(name bteq fastload fexp mload tpump tbuild tdload tlogview twbcmd twbkill twbrmcp twbstat)
  add_custom_command(TARGET convoy POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink convoy $<TARGET_FILE_DIR:convoy>/${name})
  install(FILES $<TARGET_FILE_DIR:convoy>/${name} TYPE BIN)
endforeach()

add_executable(convoy-manual manual/main.cpp)
target_link_libraries(convoy-manual PRIVATE convoy_coordinator)
set_target_properties(convoy-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(TARGET convoy-manual POST_BUILD COMMAND convoy-manual ${PROJECT_BINARY_DIR}/share)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ TYPE DATA)
