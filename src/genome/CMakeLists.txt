clift_folder(genome LINKS
  PUBLIC clift_base
  PRIVATE Dependency::BIGWIG Dependency::DEFLATE)
