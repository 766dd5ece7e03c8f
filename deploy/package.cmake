# What `cmake --install` adds to the programs, and the Debian package that `cpack` makes of it all.
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples deploy TYPE DOC PATTERN package.cmake EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Convoy maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Bulk loader for PostgreSQL that runs TPT job scripts")
set(CPACK_PACKAGE_DESCRIPTION
  "Loads CSV and JSON Lines files with one command, and runs Teradata Parallel
Transporter job scripts unchanged, on one machine or many.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# A server is needed only for --sandbox.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "postgresql, bash-completion, openssh-client")
include(CPack)
