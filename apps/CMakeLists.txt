file(GLOB commands CONFIGURE_DEPENDS sgdphase/*.cpp)
add_executable(sgdphase ${commands})
target_link_libraries(sgdphase PRIVATE sgdphase_cluster nlohmann_json::nlohmann_json)
