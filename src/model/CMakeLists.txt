clift_folder(model LINKS PUBLIC clift_import clift_store)
target_compile_definitions(clift_model PRIVATE CLIFT_VERSION="${PROJECT_VERSION}")
