cmake_minimum_required(VERSION 3.25)
project(RunPlan LANGUAGES CXX)

find_package(Wavegate 0.1 REQUIRED)

add_executable(run_plan run_plan.cpp)
target_link_libraries(run_plan PRIVATE Wavegate::runtime)
