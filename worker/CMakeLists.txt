convoy_library(convoy_worker)
target_link_libraries(convoy_worker PUBLIC convoy_common)

add_executable(convoy-worker main.cpp)
target_link_libraries(convoy-worker PRIVATE convoy_worker)
install(TARGETS convoy-worker)
