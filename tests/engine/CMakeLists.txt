clift_test(engine LIBRARIES clift_jobs clift_test_h5)
