add_library(clift_test_results STATIC results.c)
target_link_libraries(clift_test_results PUBLIC clift_test_support clift_store Dependency::BIGWIG)

clift_test(bigwig_writer LIBRARIES clift_test_results Dependency::ZLIB)
clift_test(folder LIBRARIES clift_test_results)
clift_test(h5_input LIBRARIES clift_store Dependency::BLOSC Dependency::HDF5)
clift_test(table LIBRARIES clift_test_results clift_test_h5)
clift_test(track LIBRARIES clift_test_results)
clift_test(legacy_tracks SHARED LIBRARIES clift_test_results clift_test_h5)
