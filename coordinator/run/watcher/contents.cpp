#include "coordinator/run/watcher/contents.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>

#include "common/hash.h"
#include "common/text.h"

namespace convoy::run {
namespace {

constexpr std::string_view heading = "convoy contents 1";
constexpr size_t key_size = 32;

std::string key_of(Digest content) { return to_hex(content.high) + to_hex(content.low); }

}  // namespace

Contents::Contents(std::string path, size_t most) : path_(std::move(path)), most_(most) {
  std::ifstream file(path_);
  std::string line;
  if (!std::getline(file, line)) return;
  if (line != heading) {
    throw Failure(printable(path_) + ": this file was written by a later version of Convoy");
  }
  for (lines_ = 1; std::getline(file, line); ++lines_) {
    // A crash has cut the last line short.
    if (file.eof() || line.size() <= key_size) {
      lines_ = 0;
      break;
    }
    remember(line.substr(0, key_size), line.substr(key_size + 1));
  }
}

const std::string* Contents::find(Digest content) const {
  const auto found = names_.find(key_of(content));
  return found == names_.end() ? nullptr : &found->second;
}

bool Contents::remember(const std::string& key, const std::string& name) {
  const auto [entry, is_new] = names_.try_emplace(key, name);
  if (is_new) order_.push_back(entry);
  for (; order_.size() > most_; order_.pop_front()) names_.erase(order_.front());
  return is_new;
}

void Contents::add(Digest content, const std::string& name) {
  const auto key = key_of(content);
  if (remember(key, printable(name))) unsaved_ += key + ' ' + printable(name) + '\n';
}

void Contents::save() {
  if (unsaved_.empty()) return;
  if (lines_ > 0 && lines_ <= 2 * most_) {
    File file(path_, O_WRONLY | O_CREAT | O_APPEND);
    if (file.stamp().size == 0) file.write(std::string(heading) + '\n');
    file.write(unsaved_);
    file.sync();
    lines_ += std::count(unsaved_.begin(), unsaved_.end(), '\n');
  } else {
    auto text = std::string(heading) + '\n';
    for (const auto& entry : order_) text += entry->first + ' ' + entry->second + '\n';
    PendingFile file(path_, 0600);
    file.write(text);
    file.publish();
    lines_ = order_.size() + 1;
  }
  unsaved_.clear();
}

}  // namespace convoy::run
