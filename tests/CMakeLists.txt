find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB simulation_sources CONFIGURE_DEPENDS simulation/*.cpp)
list(FILTER simulation_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(convoy_simulation STATIC ${simulation_sources})
target_link_libraries(convoy_simulation PUBLIC convoy_coordinator)

add_executable(convoy-simulate simulation/main.cpp)
target_link_libraries(convoy-simulate PRIVATE convoy_simulation)

add_executable(convoy-schedule benchmark/schedule.cpp)
target_link_libraries(convoy-schedule PRIVATE convoy_coordinator)
add_executable(convoy-encode benchmark/encode.cpp)
target_link_libraries(convoy-encode PRIVATE convoy_worker)

add_executable(convoy-drive library/driver.cpp)
target_link_libraries(convoy-drive PRIVATE convoy_api)

add_library(convoy_fuzz_targets STATIC fuzz/targets.cpp)
target_link_libraries(convoy_fuzz_targets PUBLIC convoy_coordinator convoy_worker PRIVATE PkgConfig::libarchive)
# It links only in the sanitizers' build.
add_executable(convoy-fuzz fuzz/main.cpp)
target_link_libraries(convoy-fuzz PRIVATE convoy_fuzz_targets)
target_link_options(convoy-fuzz PRIVATE -fsanitize=fuzzer)

set_source_files_properties(unit/fuzz_inputs_test.cpp PROPERTIES
  COMPILE_DEFINITIONS CONVOY_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs/")
file(GLOB test_sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp)
add_executable(convoy-tests ${test_sources})
target_link_libraries(convoy-tests
  PRIVATE convoy_fuzz_targets convoy_simulation convoy_worker GTest::gmock GTest::gtest rapidcheck
          convoy_proto PkgConfig::libzmq)
# Tests take long to optimise and little time to run.
target_compile_options(convoy-tests PRIVATE -O0)
