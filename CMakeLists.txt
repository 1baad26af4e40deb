cmake_minimum_required(VERSION 3.20)
project(rekeysim LANGUAGES CXX)

option(REKEYSIM_TESTS "Build the C++ tests" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The library headers take most of the compile time, so sources are compiled in batches.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile sources in batches")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)
# Fused multiply-add would make the same seed give other numbers on other processors.
add_compile_options(-Wall -Wextra -ffp-contract=off)

find_package(OpenSSL 3.0 REQUIRED COMPONENTS Crypto)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/rekeysim/core/*.cc)
add_library(rekeysim-core STATIC ${core_sources})
target_include_directories(rekeysim-core PUBLIC src)
target_link_libraries(rekeysim-core PUBLIC OpenSSL::Crypto)

file(GLOB embedded_sources CONFIGURE_DEPENDS src/rekeysim/embedded/*.cc)
list(FILTER embedded_sources EXCLUDE REGEX "/main\\.cc$")
add_library(rekeysim-embedded STATIC ${embedded_sources})
target_link_libraries(rekeysim-embedded PUBLIC rekeysim-core)

add_executable(rekeysim-engine src/rekeysim/embedded/main.cc)
target_link_libraries(rekeysim-engine PRIVATE rekeysim-embedded)

if(SKBUILD)
  set_target_properties(rekeysim-core rekeysim-embedded rekeysim-engine
                        PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
  install(TARGETS rekeysim-engine DESTINATION rekeysim_data)
  install(DIRECTORY examples ini notebooks simulations DESTINATION rekeysim_data USE_SOURCE_PERMISSIONS
          PATTERN results EXCLUDE PATTERN .ipynb_checkpoints EXCLUDE)
  install(DIRECTORY testbed/results DESTINATION rekeysim_data/testbed OPTIONAL)
  install(DIRECTORY src/rekeysim DESTINATION rekeysim_data/src)
endif()

if(REKEYSIM_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/cpp/*.cc)
  add_executable(rekeysim-tests ${test_sources})
  # The tests' own code takes far longer to optimize than to run.
  target_compile_options(rekeysim-tests PRIVATE -O0)
  target_compile_definitions(rekeysim-tests PRIVATE REKEYSIM_NED_FOLDER="${CMAKE_SOURCE_DIR}/src/rekeysim/inet")
  target_link_libraries(rekeysim-tests PRIVATE rekeysim-embedded GTest::gtest_main)
endif()
