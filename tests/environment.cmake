# ctest reads this before any test. Tests look for races with more threads than there are cores.
set(ENV{CLIFT_OVERSUBSCRIBE} 1)
