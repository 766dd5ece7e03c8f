#include "common/file_operations/moves.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>

#include "common/file_operations/search.h"
#include "common/hash.h"
#include "common/text.h"

namespace convoy {
namespace {

namespace fs = std::filesystem;

// Leave room for a time, a number and ".reason" within the 255 bytes of a name.
constexpr size_t longest_stem = 170;
constexpr size_t longest_ending = 30;

// a.txt.gz becomes a.20270131T235959Z.txt.gz, and then a.20270131T235959Z-2.txt.gz.
fs::path other_name(const fs::path& path, int number, int64_t time_ns) {
  if (number == 0) return path;
  const auto name = path.filename().string();
  const size_t dot = name.find('.', std::max(name.size(), longest_ending + 1) - longest_ending);
  return path.parent_path() /
         fmt::format("{}.{:%Y%m%dT%H%M%S}Z{}{}", name.substr(0, std::min(dot, longest_stem)),
                     fmt::gmtime(static_cast<std::time_t>(time_ns / 1'000'000'000)),
                     number > 1 ? fmt::format("-{}", number) : "",
                     dot == std::string::npos ? "" : name.substr(dot));
}

// Returns the error's number, or 0.
int rename_new(const fs::path& from, const fs::path& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL) return errno;
  // NFS cannot do both in one step.
  if (fs::exists(fs::symlink_status(to))) return EEXIST;
  return ::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

class Mover {
 public:
  explicit Mover(const std::function<void()>& while_working) : while_working_(&while_working) {}

  Sighting move(const Move& order) {
    try {
      folders_.insert(fs::absolute(order.from).parent_path());
      if (order.to.empty()) fs::remove(order.from);
      const auto status = fs::symlink_status(order.from);
      if (!fs::exists(status)) return {.stamp = {order.from}};
      if (fs::is_symlink(status)) make_absolute(order.from);
      claimed_ns_ = sight(order.from).changed_ns;
      auto moved = sight(place(order));
      moved.problem.clear();
      return moved;
    } catch (const fs::filesystem_error& error) {
      // Another job has taken it meanwhile.
      if (!sight(order.from).exists) return {.stamp = {order.from}};
      return {.stamp = {order.from},
              .exists = true,
              .problem = fmt::format("cannot move it to {}: {}", printable(order.to),
                                     error.code().message())};
    } catch (const Failure& failure) {
      return {.stamp = {order.from}, .exists = true, .problem = failure.what()};
    }
  }

  void finish() const {
    for (const auto& folder : folders_) {
      if (fs::exists(folder)) sync_path(folder);
    }
    for (const auto& folder : folders_) {
      if (!folder.parent_path().filename().string().starts_with(claim_prefix)) continue;
      ::rmdir(folder.c_str());
      ::rmdir(folder.parent_path().c_str());
    }
  }

 private:
  // A relative link would lead elsewhere from another folder.
  static void make_absolute(const fs::path& link) {
    const auto target = fs::read_symlink(link);
    if (target.is_absolute()) return;
    const auto fresh = link.parent_path() / (to_hex(random_number()) + ".convoy-part");
    fs::create_symlink(fs::absolute(link).parent_path() / target, fresh);
    fs::rename(fresh, link);
  }

  // Returns the name that it has taken.
  fs::path rename(const fs::path& from, const fs::path& wanted, bool may_rename) {
    if (const auto folder = fs::absolute(wanted).parent_path();
        folders_.insert(folder).second && fs::create_directories(folder)) {
      folders_.insert({folder.parent_path(), folder.parent_path().parent_path()});
    }
    for (int number = 0;; ++number) {
      auto to = other_name(wanted, number, claimed_ns_);
      const int error = rename_new(from, to);
      if (error == 0) return to;
      if (error != EEXIST || !may_rename) {
        throw fs::filesystem_error("", {error, std::generic_category()});
      }
    }
  }

  // A crash may have come between an earlier copy and the removal of its original.
  bool is_copy(const fs::path& path, const fs::path& original) const {
    const auto copy = sight(path).stamp;
    const auto own = sight(original).stamp;
    return copy.size == own.size && copy.modified_ns == own.modified_ns &&
           sight_content(path, *while_working_).content ==
               sight_content(original, *while_working_).content;
  }

  fs::path copy(const Move& order) {
    for (int number = 0; fs::exists(other_name(order.to, number, claimed_ns_)); ++number) {
      if (auto to = other_name(order.to, number, claimed_ns_); is_copy(to, order.from)) return to;
    }
    const auto part = fs::path(order.to).parent_path() /
                      fmt::format(".{}.convoy-part", to_hex(hash_bytes(order.from)));
    fs::remove(part);
    try {
      fs::copy_file(order.from, part);
      fs::last_write_time(part, fs::last_write_time(order.from));
      sync_path(part);
    } catch (...) {
      ::unlink(part.c_str());
      throw;
    }
    auto to = rename(part, order.to, order.may_rename);
    sync_path(fs::absolute(to).parent_path());
    return to;
  }

  fs::path place(const Move& order) {
    fs::path to;
    try {
      to = rename(order.from, order.to, order.may_rename);
    } catch (const fs::filesystem_error& error) {
      if (error.code() != std::errc::cross_device_link) throw;
      to = copy(order);
      if (!order.keep_as.empty()) return rename(order.from, order.keep_as, true);
      fs::remove(order.from);
    }
    if (!order.reason.empty()) {
      const auto name = to.filename().string().substr(0, NAME_MAX - 7) + ".reason";
      File(to.parent_path() / name, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0666)
          .write(order.reason + '\n');
    }
    return to;
  }

  const std::function<void()>* while_working_;
  int64_t claimed_ns_ = 0;      // Of the file at hand. It is the same if the move is repeated.
  std::set<fs::path> folders_;  // Whose entries may have changed.
};

}  // namespace

std::vector<Sighting> move_files(const Moves& operation,
                                 const std::function<void()>& while_working) {
  Mover mover(while_working);
  std::vector<Sighting> files;
  files.reserve(operation.moves.size());
  for (const auto& order : operation.moves) files.push_back(mover.move(order));
  mover.finish();
  return files;
}

}  // namespace convoy
