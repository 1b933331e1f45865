file(GLOB commands CONFIGURE_DEPENDS sgdphase/*.cpp)
add_executable(sgdphase ${commands})
target_link_libraries(sgdphase PRIVATE sgdphase_cluster nlohmann_json::nlohmann_json)

if(SGDPHASE_TESTS)
  add_executable(bench_balls bench/balls.cpp)
  target_link_libraries(bench_balls PRIVATE sgdphase_models)
endif()
