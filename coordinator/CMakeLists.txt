convoy_library(convoy_coordinator)
target_link_libraries(convoy_coordinator
  PUBLIC convoy_common
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json PkgConfig::cpp-httplib
          prometheus-cpp::core ${PG_QUERY})
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS CONVOY_VERSION="${PROJECT_VERSION}")

add_executable(convoy cli/main.cpp)
target_link_libraries(convoy PRIVATE convoy_coordinator)
add_dependencies(convoy convoy-worker)
foreach(name tbuild tlogview twbcmd twbkill twbrmcp twbstat)
  add_custom_command(TARGET convoy POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink convoy $<TARGET_FILE_DIR:convoy>/${name})
endforeach()
