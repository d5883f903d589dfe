clift_folder(cpu EXCLUDE isa_avx2.c isa_avx512.c LINKS PUBLIC clift_graph clift_openblas)
# Without traps to preserve, the compiler may compute both sides of a choice, and so vectorise it.
target_compile_options(clift_cpu PRIVATE -fno-trapping-math)

# Only these two files may use the wider instructions; isa.c chooses among them at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(clift_cpu PRIVATE isa_avx2.c isa_avx512.c)
  set_source_files_properties(isa_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mbmi;-mbmi2")
  set_source_files_properties(isa_avx512.c PROPERTIES COMPILE_OPTIONS
    "-mavx512f;-mavx512dq;-mavx512vl;-mavx512bw;-mfma;-mbmi;-mbmi2;-mprefer-vector-width=512")
endif()
