# What `cmake --install` adds to the programs, and the Debian packages that `cpack` makes of it all.
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples deploy TYPE DOC PATTERN package.cmake EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Convoy maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Bulk loader for PostgreSQL that runs TPT job scripts")
set(CPACK_PACKAGE_DESCRIPTION
  "Loads CSV, JSON and Excel files with one command, and runs Teradata Parallel
Transporter job scripts unchanged, on one machine or many.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME convoy)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_SHLIBDEPS ON)
# A server is needed only for --sandbox.
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_SUGGESTS "convoy-arrow, postgresql, bash-completion, openssh-client")
# It carries Apache Arrow's libraries, which Debian lacks.
set(CPACK_DEBIAN_ARROW_PACKAGE_NAME convoy-arrow)
set(CPACK_DEBIAN_ARROW_PACKAGE_DEPENDS "convoy (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_ARROW_DESCRIPTION "Lets Convoy read and write Parquet and Arrow files.")
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
include(CPack)
