#include "common/pg/password.h"

#include <libpq-fe.h>

#include <memory>

#include "common/failure.h"

namespace convoy::pg {

std::string password_verifier(const std::string& password) {
  // libpq wants a connection only to hold its error message. This one, being malformed, never
  // opens.
  const std::unique_ptr<PGconn, void (*)(PGconn*)> holder(PQconnectStart("unopened"), PQfinish);
  const std::unique_ptr<char, void (*)(void*)> verifier(
      PQencryptPasswordConn(holder.get(), password.c_str(), "", "scram-sha-256"), PQfreemem);
  if (!verifier) throw Failure("libpq cannot encrypt the password");
  return verifier.get();
}

}  // namespace convoy::pg
