#pragma once

// Large objects hold what Convoy must keep in a database outside any table. Every role may make
// them, they commit with the rest of a transaction, and logical replication passes them over.

#include "common/pg/connection.h"

namespace convoy::pg {

// In the caller's transaction. The comment, which all roles can read, says what the object is.
// The server chooses its number unless `wanted` is one.
uint32_t create_object(Connection& session, const std::string& comment, uint32_t wanted = 0);
void comment_on_object(Connection& session, uint32_t object, const std::string& comment);
bool object_exists(Connection& session, uint32_t object);
// Does nothing if it is gone.
void remove_object(Connection& session, uint32_t object);

void replace_object(Connection& session, uint32_t object, std::string bytes);
void append_to_object(Connection& session, uint32_t object, std::string bytes);
void truncate_object(Connection& session, uint32_t object, uint64_t size);
// Fewer than `count` only at its end.
std::string read_object(Connection& session, uint32_t object, uint64_t byte_offset, uint32_t count);

}  // namespace convoy::pg
