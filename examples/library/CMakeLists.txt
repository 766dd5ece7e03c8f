cmake_minimum_required(VERSION 3.20)
project(readings LANGUAGES CXX)

find_package(Convoy 0.1 REQUIRED)
add_executable(readings readings.cpp)
target_link_libraries(readings PRIVATE Convoy::Convoy)
