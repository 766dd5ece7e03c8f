# Nothing of Debian's that uses the C++ runtime or OpenSSL may be linked in, since an Arrow from
# conda-forge brings its own.
add_executable(convoy-arrow builders.cpp columns.cpp main.cpp read.cpp write.cpp)
target_link_libraries(convoy-arrow PRIVATE Parquet::parquet_shared)
# Without NDEBUG, each of Arrow's casts is a dynamic_cast.
target_compile_definitions(convoy-arrow PRIVATE NDEBUG)
target_compile_options(convoy-arrow PRIVATE $<$<NOT:$<BOOL:${CONVOY_SANITIZE}>>:-O3>)
get_target_property(arrow_library Arrow::arrow_shared LOCATION)
get_filename_component(arrow_folder ${arrow_library} DIRECTORY)
# Unlike RUNPATH, the old RPATH also serves the libraries that Arrow needs in its turn.
target_link_options(convoy-arrow PRIVATE LINKER:--disable-new-dtags,--allow-shlib-undefined)
set(private_folder ${CMAKE_INSTALL_LIBDIR}/convoy-arrow)
file(RELATIVE_PATH way_there ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/${private_folder})
set_target_properties(convoy-arrow PROPERTIES INSTALL_RPATH $ORIGIN/${way_there})

install(TARGETS convoy-arrow RUNTIME_DEPENDENCY_SET arrow_libraries COMPONENT arrow)
install(RUNTIME_DEPENDENCY_SET arrow_libraries DESTINATION ${private_folder} COMPONENT arrow
  DIRECTORIES ${arrow_folder} POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
