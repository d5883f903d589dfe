foreach(name files pipeline text_table)
  clift_test(${name})
endforeach()
