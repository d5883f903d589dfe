clift_folder(genome LINKS
  PUBLIC clift_base
  PRIVATE ${BIGWIG_LIBRARY})
target_include_directories(clift_genome SYSTEM PRIVATE ${BIGWIG_INCLUDE_DIR})
