clift_folder(graph LINKS PUBLIC clift_base)
