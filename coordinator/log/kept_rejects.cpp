#include "coordinator/log/kept_rejects.h"

#include <fcntl.h>

#include <boost/algorithm/hex.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "common/hash.h"

namespace convoy::log {
namespace {

using Json = nlohmann::ordered_json;

constexpr int rejects_format = 1;

// `take` gets each of the table's lines and its place, and returns whether to go on.
void scan(const std::string& path, const std::string& database, const std::string& table,
          const std::function<bool(const Json&, std::streampos)>& take) {
  std::ifstream file(path);
  if (!file) throw file_failure(path, "open");
  std::string line;
  // A last line with no end was cut by a crash, and the run that resumed has written it again.
  for (auto place = file.tellg(); std::getline(file, line) && !file.eof(); place = file.tellg()) {
    const auto entry = Json::parse(line, nullptr, false);
    if (!entry.is_object() || entry.value("format", 0) != rejects_format) {
      throw Failure(path + ": this is damaged, or was written by a later version of Convoy");
    }
    if (entry.at("database") == database && entry.at("table") == table && !take(entry, place)) {
      return;
    }
  }
}

}  // namespace

RejectsWriter::RejectsWriter(const std::string& path, std::string database, std::string table)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND),
      database_(std::move(database)),
      table_(std::move(table)) {}

void RejectsWriter::write(const std::vector<KeptReject>& rejects) {
  std::string lines;
  for (const auto& [file, line, field, message, record] : rejects) {
    lines += Json{{"format", rejects_format},
                  {"database", database_},
                  {"table", table_},
                  {"file", file},
                  {"line", line},
                  {"field", field},
                  {"message", message},
                  {"record", boost::algorithm::hex_lower(record)}}
                 .dump(-1, ' ', false, Json::error_handler_t::replace) +
             '\n';
  }
  file_.write(lines);
}

void RejectsWriter::sync() const {
  file_.sync();
  sync_path(std::filesystem::path(file_.path()).parent_path());
}

bool has_kept_rejects(const std::string& path, const std::string& database,
                      const std::string& table) {
  bool has_any = false;
  scan(path, database, table, [&](const Json&, std::streampos) { return !(has_any = true); });
  return has_any;
}

void read_kept_rejects(const std::vector<std::string>& paths, const std::string& database,
                       const std::string& table,
                       const std::function<void(const KeptReject&)>& take) {
  // Only the places of the lines are held, since records may be large.
  std::map<std::tuple<std::string, uint64_t, uint64_t>, std::pair<size_t, std::streampos>> places;
  for (size_t i = 0; i < paths.size(); ++i) {
    scan(paths[i], database, table, [&](const Json& entry, std::streampos place) {
      places[{entry.at("file"), entry.at("line"), hash_bytes(entry.value("record", ""))}] = {i,
                                                                                             place};
      return true;
    });
  }
  std::string line;
  std::ifstream file;
  std::optional<size_t> open;
  for (const auto& [key, place] : places) {
    if (std::exchange(open, place.first) != place.first) file = std::ifstream(paths[place.first]);
    std::getline(file.seekg(place.second), line);
    const auto entry = Json::parse(line);
    take({entry.at("file"), entry.at("line"), entry.at("field"), entry.at("message"),
          boost::algorithm::unhex(entry.value("record", ""))});
  }
}

}  // namespace convoy::log
