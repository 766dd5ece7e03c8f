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

file(GLOB test_sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp)
add_executable(convoy-tests ${test_sources})
target_link_libraries(convoy-tests
  PRIVATE convoy_simulation convoy_worker GTest::gmock GTest::gtest rapidcheck
          PkgConfig::libzmq)
# Tests take long to optimise and little time to run.
target_compile_options(convoy-tests PRIVATE -O0)
