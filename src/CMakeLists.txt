# One library a folder. Each may use only those that it links, which all stand above it.
function(sgdphase_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "_module\\.cpp$")
  add_library(sgdphase_${name} STATIC ${sources})
  target_link_libraries(sgdphase_${name} PUBLIC ${ARGN})
endfunction()

add_library(sgdphase_headers INTERFACE)
target_compile_features(sgdphase_headers INTERFACE cxx_std_20)
target_include_directories(sgdphase_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

sgdphase_layer(numeric sgdphase_headers Boost::headers Eigen3::Eigen)
sgdphase_layer(problem sgdphase_numeric fmt::fmt)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)  # There, <fmt/core.h> has fmt::format only on request.
  target_compile_definitions(sgdphase_problem PUBLIC FMT_DEPRECATED_HEAVY_CORE)
endif()
sgdphase_layer(theory sgdphase_problem)
sgdphase_layer(paths sgdphase_problem ${CMAKE_DL_LIBS})
sgdphase_layer(models sgdphase_theory sgdphase_paths)
sgdphase_layer(sweep sgdphase_models)
sgdphase_layer(io sgdphase_sweep Boost::program_options HDF5::HDF5 ${HDF5_HL_LIBRARIES} MPI::MPI_CXX)
target_include_directories(sgdphase_io SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(sgdphase_io PRIVATE ${CSV_LIBRARY})
sgdphase_layer(cluster sgdphase_io Threads::Threads)
set_source_files_properties(io/product_file.cpp PROPERTIES
                            COMPILE_DEFINITIONS SGDPHASE_VERSION="${PROJECT_VERSION}")

# What code compiled for one instruction set may use: headers only, and no Eigen.
add_library(sgdphase_kernel INTERFACE)
target_link_libraries(sgdphase_kernel INTERFACE sgdphase_headers)
# Not the xsimd target, which in Debian links a library that does not exist.
target_include_directories(sgdphase_kernel SYSTEM INTERFACE ${xsimd_INCLUDE_DIRS})
target_compile_options(sgdphase_kernel INTERFACE -ffp-contract=fast -fno-math-errno -fno-strict-aliasing)
add_library(sgdphase::kernel ALIAS sgdphase_kernel)
add_library(sgdphase::models ALIAS sgdphase_models)

include(cmake/AddModel.cmake)
sgdphase_add_kernels(linear models/linear/kernel_module.cpp)
sgdphase_add_model(tanh HEADER ../include/sgdphase/models/tanh/tanh_pass.hpp
                   TYPE sgdphase::TanhNetwork)
target_include_directories(tanh_model SYSTEM PRIVATE ${xsimd_INCLUDE_DIRS})
