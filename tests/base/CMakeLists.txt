foreach(name appender checksum cores files half pipeline team text_table)
  clift_test(${name})
endforeach()
