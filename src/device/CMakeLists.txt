clift_folder(device LINKS PUBLIC clift_cpu PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(clift_device PRIVATE CLIFT_VERSION="${PROJECT_VERSION}")
