# A project written for an installed release 0.1.0, which finds it in both ways.
cmake_minimum_required(VERSION 3.18)
project(consumer C)

find_package(clift 0.1 REQUIRED)
add_executable(with_cmake ../api.c)
target_link_libraries(with_cmake PRIVATE clift::clift m)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CLIFT REQUIRED IMPORTED_TARGET clift>=0.1)
add_executable(with_pkg_config ../api.c)
target_link_libraries(with_pkg_config PRIVATE PkgConfig::CLIFT m)
