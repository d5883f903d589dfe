foreach(name checksum cores files pipeline team text_table)
  clift_test(${name})
endforeach()
