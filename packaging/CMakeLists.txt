set(manual ${CMAKE_BINARY_DIR}/symfuzz.1)
add_custom_command(OUTPUT ${manual} DEPENDS symfuzz make-manual symfuzz.1.in
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMAND ./make-manual $<TARGET_FILE:symfuzz> symfuzz.1.in ${manual})
add_custom_target(manual ALL DEPENDS ${manual})

install(TARGETS symfuzz DESTINATION bin)
install(DIRECTORY ${HELPER_OUTPUT}/ DESTINATION ${HELPER_DIR} USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${CMAKE_BINARY_DIR}/lib/ DESTINATION lib)
install(FILES ${manual} DESTINATION share/man/man1)
install(FILES symfuzz.bash DESTINATION share/bash-completion/completions RENAME symfuzz)
install(FILES ../README.md DESTINATION share/doc/symfuzz)
install(DIRECTORY ../docs DESTINATION share/doc/symfuzz)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The symfuzz project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "fuzzer for stock programs that read files")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Given a binary and a valid input file, symfuzz lists distinct, minimized,\nreproducible crashes. It needs no source, harness, rebuild or root.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS valgrind)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, xvfb, slurm-client, afl++")
include(CPack)
