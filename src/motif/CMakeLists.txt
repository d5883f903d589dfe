clift_folder(motif LINKS PUBLIC clift_base PRIVATE clift_store Dependency::JANSSON)
