// Pushes rows into a table, and pulls a summary back. libpq's environment names the database, which
// needs: CREATE TABLE readings (sensor int, taken date, celsius numeric(4,1))
#include <convoy/convoy.h>

#include <iostream>

int main() {
  namespace api = convoy::api;
  try {
    api::Loader loader(api::Operator::Load,
                       {"INSERT INTO readings VALUES (:sensor, :taken, :celsius)"},
                       {"sensor", "taken", "celsius"}, {.name = "readings"});
    for (int i = 0; i < 1000; ++i) {
      loader.put({std::to_string(i % 2), "2025-03-01", std::to_string(i % 30)});
    }
    loader.checkpoint();
    loader.put({"0", "2025-03-02", std::nullopt});
    loader.put({"1", "2025-02-30", "4.5"});
    const auto rows = loader.finish().rows;
    std::cout << rows.applied << " applied, " << rows.rejected << " rejected\n";

    api::Exporter exporter("SELECT sensor, max(celsius) FROM readings GROUP BY 1 ORDER BY 1", {});
    while (const auto row = exporter.next()) {
      std::cout << "sensor " << row->at(0).value_or("?") << ": " << row->at(1).value_or("?")
                << '\n';
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
