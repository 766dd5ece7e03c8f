cmake_minimum_required(VERSION 3.25)
project(convoy VERSION 0.1.0 LANGUAGES C CXX)  # Cap'n Proto's package probes with C.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(CONVOY_WERROR "Treat compiler warnings as errors" OFF)
option(CONVOY_SANITIZE "With Clang: build with the sanitizers, and for fuzzing" OFF)

include(GNUInstallDirs)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Boost REQUIRED COMPONENTS program_options)
find_package(CapnProto REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(Threads REQUIRED)
find_library(PG_QUERY pg_query REQUIRED)
# scripts/install-deps may have put it there. Nothing else is to be found in that folder.
foreach(package Arrow Parquet)
  find_package(${package} QUIET PATHS ${PROJECT_SOURCE_DIR}/build/arrow)
endforeach()
foreach(module cpp-httplib expat icu-uc libarchive libcrypto libcurl libhwy libisal libpq libxxhash libzmq
               libzstd odbc pugixml simdjson xlsxwriter)
  pkg_check_modules(${module} REQUIRED IMPORTED_TARGET ${module})
endforeach()

if(CONVOY_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -O1 -g1
                      -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined,fuzzer-no-link)
endif()

add_subdirectory(proto)

# GCC 12 reports false -Wrestrict and -Wmaybe-uninitialized inside std::string and std::variant.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -Wno-restrict -Wno-maybe-uninitialized
                    $<$<BOOL:${CONVOY_WERROR}>:-Werror>)
include_directories(${PROJECT_SOURCE_DIR})

# A library of every source below the current folder, less its main.cpp and any program/ in a format.
function(convoy_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|/formats/[^/]+/program/")
  add_library(${name} STATIC ${sources})
endfunction()

add_subdirectory(common)
add_subdirectory(worker)
add_subdirectory(coordinator)
add_subdirectory(library)
add_subdirectory(tests EXCLUDE_FROM_ALL)
include(deploy/package.cmake)
