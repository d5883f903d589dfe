clift_test(engine LIBRARIES clift_engine clift_test_h5)
clift_test(ports LIBRARIES clift_engine)
clift_test(roles LIBRARIES clift_engine clift_test_command)
clift_test(standard_errors LIBRARIES clift_engine)
