#include "common/pg/large_object.h"

#include <fmt/core.h>

#include "common/pg/quote.h"

namespace convoy::pg {
namespace {

// The number is libpq's INV_WRITE.
constexpr std::string_view opened = "lo_open($1, 131072) AS descriptor";

}  // namespace

uint32_t create_object(Connection& session, const std::string& comment, uint32_t wanted) {
  const auto object =
      static_cast<uint32_t>(session.run("SELECT lo_create($1)", {wanted}).front().integer(0));
  // pg_dump fails on an object that it may not read, and this is the role that backups run as.
  session.run(fmt::format("GRANT SELECT ON LARGE OBJECT {} TO pg_read_all_data", object));
  comment_on_object(session, object, comment);
  return object;
}

void comment_on_object(Connection& session, uint32_t object, const std::string& comment) {
  session.run(fmt::format("COMMENT ON LARGE OBJECT {} IS {}", object, quote_literal(comment)));
}

bool object_exists(Connection& session, uint32_t object) {
  return !session.run("SELECT FROM pg_largeobject_metadata WHERE oid = $1", {object}).empty();
}

void remove_object(Connection& session, uint32_t object) {
  session.run("SELECT lo_unlink(oid) FROM pg_largeobject_metadata WHERE oid = $1", {object});
}

void replace_object(Connection& session, uint32_t object, std::string bytes) {
  session.run(fmt::format("SELECT lo_truncate64(descriptor, 0), lowrite(descriptor, $2), "
                          "lo_close(descriptor) FROM {}",
                          opened),
              {object, Parameter::bytea(std::move(bytes))});
}

void append_to_object(Connection& session, uint32_t object, std::string bytes) {
  session.run(fmt::format("SELECT lo_lseek64(descriptor, 0, 2), lowrite(descriptor, $2), "
                          "lo_close(descriptor) FROM {}",
                          opened),
              {object, Parameter::bytea(std::move(bytes))});
}

void truncate_object(Connection& session, uint32_t object, uint64_t size) {
  session.run(
      fmt::format("SELECT lo_truncate64(descriptor, $2), lo_close(descriptor) FROM {}", opened),
      {object, size});
}

std::string read_object(Connection& session, uint32_t object, uint64_t byte_offset,
                        uint32_t count) {
  return session.run("SELECT lo_get($1, $2, $3)", {object, byte_offset, count}).front().bytes(0);
}

}  // namespace convoy::pg
