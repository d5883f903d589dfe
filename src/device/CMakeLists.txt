clift_folder(device LINKS PUBLIC clift_cpu PRIVATE ${CMAKE_DL_LIBS})
