cmake_minimum_required(VERSION 3.21)
project(phase_retrieval CXX)
find_package(sgdphase REQUIRED)

sgdphase_add_model(phase_retrieval HEADER phase_retrieval.hpp TYPE PhaseRetrieval)
