set(CAPNPC_SRC_PREFIX ${PROJECT_SOURCE_DIR})
set(CAPNPC_OUTPUT_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})
capnp_generate_cpp(sources headers batch.capnp changes.capnp control.capnp file_operation.capnp
                   layout.capnp plan.capnp state.capnp value_type.capnp)

add_library(convoy_proto STATIC ${sources})
target_include_directories(convoy_proto SYSTEM PUBLIC ${CAPNPC_OUTPUT_DIR})
target_link_libraries(convoy_proto PUBLIC CapnProto::capnp)
