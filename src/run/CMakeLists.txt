clift_folder(run LINKS PUBLIC clift_model PkgConfig::JANSSON)
