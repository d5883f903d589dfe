clift_test(ops LIBRARIES clift_test_evaluate)
clift_test(deepshap LIBRARIES clift_test_evaluate)
clift_test(plan LIBRARIES clift_graph)
clift_test(pruning LIBRARIES clift_test_evaluate)
