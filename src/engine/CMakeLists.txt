clift_folder(engine LINKS PUBLIC clift_device clift_genome clift_image clift_model clift_motif)
