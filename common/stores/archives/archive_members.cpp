#include "common/stores/archives/archive_members.h"

#include <fmt/core.h>

#include <list>
#include <mutex>

#include "common/file_operations/search.h"
#include "common/hint.h"
#include "common/stores/archives/detect_container.h"
#include "common/stores/store.h"

namespace convoy {
namespace {

// Tells the versions of all files apart, by whatever path they are reached.
using Version = std::tuple<uint64_t, int64_t, int64_t, uint64_t, int64_t>;

Version version_of(const std::string& path) {
  const auto file = sight(path);
  return {file.inode, file.born_ns, file.changed_ns, file.stamp.size, file.stamp.modified_ns};
}

std::unique_ptr<InputFile> open_file(const std::string& name, const std::string& location) {
  return open_input_file({.path = name, .location = location});
}

// A cursor, with its file if nobody else owns that.
struct OpenArchive {
  OpenArchive(InputFile& borrowed, Container container)
      : file(&borrowed), cursor(borrowed, container) {}
  OpenArchive(std::unique_ptr<InputFile> opened, Container container)
      : own_file(std::move(opened)), file(own_file.get()), cursor(*file, container) {}

  std::unique_ptr<InputFile> own_file;
  InputFile* file;
  ArchiveCursor cursor;
};

// The cursors that members have been read with. A compressed tar file can be read only from its
// start, so without them the time would grow with the square of the number of members.
class IdleCursors {
 public:
  // Null if none can reach that place. Those that are of no more use are closed.
  std::unique_ptr<OpenArchive> take(const Version& version, const std::string& member,
                                    uint64_t byte_offset) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(idle_, [&](const Idle& idle) {
      return idle.version != version || idle.archive->cursor.has_passed(member);
    });
    const auto found = std::ranges::find_if(idle_, [&](const Idle& idle) {
      return idle.archive->cursor.can_reach(member, byte_offset);
    });
    if (found == idle_.end()) return nullptr;
    auto archive = std::move(found->archive);
    idle_.erase(found);
    return archive;
  }

  void put(const Version& version, std::unique_ptr<OpenArchive> archive) {
    const std::scoped_lock lock(mutex_);
    idle_.push_front({version, std::move(archive)});
    if (idle_.size() > most_idle) idle_.pop_back();
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    idle_.clear();
  }

 private:
  // The sniffer reads a large member again whenever it revises its layout, and each reading needs
  // a cursor that follows the others. They are opened only as needed.
  static constexpr size_t most_idle = 8;

  struct Idle {
    Version version;
    std::unique_ptr<OpenArchive> archive;
  };

  std::mutex mutex_;
  std::list<Idle> idle_;  // The last to be used comes first.
};

IdleCursors& idle_cursors() {
  static IdleCursors cursors;
  return cursors;
}

// Reads one member, and changes to another cursor when it has to go back.
class MemberFile : public InputFile {
 public:
  MemberFile(std::string name, std::string member)
      : InputFile(std::move(name)), member_(std::move(member)) {}

  bool read(uint64_t byte_offset, size_t wanted, Buffer& out) final {
    try {
      return reach(byte_offset).cursor.read(byte_offset, wanted, out);
    } catch (const DamagedInput& damage) {
      archive_.reset();
      throw DamagedInput(name(), damage.problem, damage.hint);
    } catch (...) {
      archive_.reset();
      throw;
    }
  }

  uint64_t whole_size() final { return reach(0).cursor.member().size; }
  void check_unchanged() final { reach(0).file->check_unchanged(); }
  bool is_member() const final { return true; }

 protected:
  // A cursor that can reach this place. The present one, if any, cannot.
  virtual std::unique_ptr<OpenArchive> other_cursor(uint64_t byte_offset) = 0;
  std::unique_ptr<OpenArchive> release_cursor() { return std::move(archive_); }
  const std::string& member() const { return member_; }

 private:
  OpenArchive& reach(uint64_t byte_offset) {
    if (!archive_ || !archive_->cursor.can_reach(member_, byte_offset)) {
      auto other = other_cursor(byte_offset);
      if (!other->cursor.find(member_)) throw changed_while_read(name());
      archive_ = std::move(other);
    }
    return *archive_;
  }

  std::string member_;
  std::unique_ptr<OpenArchive> archive_;
};

class ListedMember final : public MemberFile {
 public:
  ListedMember(const std::string& name, const MemberPath& location,
               std::function<void()> while_waiting)
      : MemberFile(name, normal_member_name(location.member)),
        archive_name_(name.ends_with('/' + location.member)
                          ? name.substr(0, name.size() - location.member.size() - 1)
                          : name),
        location_(location.archive),
        version_(version_of(location_)),
        while_waiting_(std::move(while_waiting)) {}
  ListedMember(const ListedMember&) = delete;
  ~ListedMember() override { give_back(); }

 private:
  std::unique_ptr<OpenArchive> other_cursor(uint64_t byte_offset) override {
    give_back();
    auto archive = idle_cursors().take(version_, member(), byte_offset);
    if (!archive) {
      auto file = open_file(archive_name_, location_);
      const auto container = detect_container(*file, Content::Text);
      if (container.archive == ArchiveFormat::None || version_of(location_) != version_) {
        throw changed_while_read(archive_name_);
      }
      archive = std::make_unique<OpenArchive>(std::move(file), container);
    }
    archive->cursor.call_while_reading(while_waiting_);
    return archive;
  }

  void give_back() {
    auto archive = release_cursor();
    if (!archive) return;
    archive->cursor.call_while_reading({});
    idle_cursors().put(version_, std::move(archive));
  }

  std::string archive_name_;
  std::string location_;
  Version version_;
  std::function<void()> while_waiting_;
};

class OnlyMember final : public MemberFile {
 public:
  OnlyMember(InputFile& file, Container container, const std::string& member)
      : MemberFile(file.name() + '/' + member, member), file_(&file), container_(container) {}

 private:
  std::unique_ptr<OpenArchive> other_cursor(uint64_t /*byte_offset*/) override {
    release_cursor();
    return std::make_unique<OpenArchive>(*file_, container_);
  }

  InputFile* file_;
  Container container_;
};

std::shared_ptr<ArchiveListing> read_listing(InputFile& file, Container container,
                                             const std::function<void()>& while_waiting) {
  auto listing = std::make_shared<ArchiveListing>();
  listing->format = container.archive;
  ArchiveCursor cursor(file, container);
  cursor.call_while_reading(while_waiting);
  auto& members = listing->members;
  while (cursor.next()) {
    const auto [place, is_new] = listing->places.try_emplace(cursor.member().name, members.size());
    if (is_new) {
      members.push_back(cursor.member());
    } else {
      members[place->second].problem = "the archive has several members of this name";
    }
  }
  return listing;
}

}  // namespace

std::shared_ptr<const ArchiveListing> list_archive(const std::string& name,
                                                   const std::string& location,
                                                   const std::function<void()>& while_waiting) {
  static std::mutex mutex;
  static std::map<Version, std::shared_ptr<const ArchiveListing>> known;
  const std::scoped_lock lock(mutex);
  const auto version = version_of(location);
  if (const auto found = known.find(version); found != known.end()) return found->second;
  const auto file = open_file(name, location);
  const auto container = detect_container(*file, Content::AnyBytes);
  if (container.archive == ArchiveFormat::None) return nullptr;
  // Each cursor of an xz file may hold 64 MB.
  idle_cursors().clear();
  std::shared_ptr<ArchiveListing> listing;
  try {
    listing = read_listing(*file, container, while_waiting);
  } catch (const Failure& failure) {
    if (failure.kind == FailureKind::OfficeDocument) return nullptr;
    throw;
  }
  file->check_unchanged();
  // A job may have any number of zip files with one member, and each is quick to list again.
  if (container.archive == ArchiveFormat::Tar || listing->members.size() > 1) {
    known.emplace(version, listing);
  }
  return listing;
}

std::unique_ptr<InputFile> open_member(const std::string& name, const MemberPath& location,
                                       const std::function<void()>& while_waiting) {
  return std::make_unique<ListedMember>(name, location, while_waiting);
}

std::unique_ptr<InputFile> open_only_member(InputFile& file, Container container) {
  const auto listing = read_listing(file, container, {});
  const auto name = printable(file.name());
  if (file.is_member()) {
    throw Failure(name + ": this is an archive inside an archive", "extract it first");
  }
  if (listing->members.empty()) throw holds_no_file(file.name());
  if (listing->members.size() > 1) {
    throw Failure(
        fmt::format("{}: the archive has {} members, and from here Convoy can read only one that "
                    "has a single member",
                    name, listing->members.size()),
        hint_for_each("load it from a disk that all hosts share, with no ArchiveDirectoryPath; for "
                      "a pipe, name the members, as in FileName = '/dev/stdin/**'",
                      "copy it to a disk, and load it from there"));
  }
  const auto& member = listing->members[0];
  if (!member.problem.empty()) {
    throw Failure(fmt::format("{}/{}: {}", name, printable(member.name), member.problem));
  }
  return std::make_unique<OnlyMember>(file, container, member.name);
}

Failure holds_no_file(const std::string& archive_name) {
  return Failure(printable(archive_name) + ": the archive holds no file");
}

}  // namespace convoy
