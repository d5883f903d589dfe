clift_folder(model LINKS PUBLIC clift_import clift_store)
