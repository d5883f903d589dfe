foreach(name checksum files pipeline text_table)
  clift_test(${name})
endforeach()
