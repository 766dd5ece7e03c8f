#include "common/stores/s3/store.h"

#include "common/file_operations/wildcards.h"
#include "common/hash.h"
#include "common/stores/range_input.h"
#include "common/stores/s3/aws_settings.h"
#include "common/stores/s3/client.h"
#include "common/stores/s3/credential_process.h"
#include "common/stores/s3/upload.h"
#include "common/text.h"

namespace convoy {
namespace {

class S3Store final : public Store {
 public:
  bool has(const std::string& path, const StoreOptions& /*options*/) const override {
    return path.starts_with(s3::scheme);
  }

  std::string admit(const std::string& name, StoreOptions& options) const override {
    if (options.s3.region.empty()) options.s3 = s3::usual_s3_access();
    return name;
  }
  void renew(StoreOptions& options, const WhileWaiting& while_waiting) const override {
    s3::renew_credentials(options.s3, s3::Renewal::Now, while_waiting);
  }

  bool is_pattern(const std::string& path) const override {
    return path.find_first_of("*?") != std::string::npos;
  }
  std::vector<std::string> list(const std::string& name, const StoreOptions& options,
                                const WhileWaiting& while_waiting) const override {
    const auto pattern = with_file_part(as_pattern(name, "*?"));
    const size_t wildcard = name.find_first_of("*?");
    const bool is_deep = has_globstar(pattern) || name.find('/', wildcard) != std::string::npos;
    std::vector<std::string> paths;
    for (auto& object :
         s3::Client(options.s3, while_waiting).list(name.substr(0, wildcard), is_deep)) {
      if (!object.path.ends_with('/') && matches_path(pattern, object.path, DotFiles::Matched)) {
        paths.push_back(std::move(object.path));
      }
    }
    return paths;
  }

  // A hash of the tags stands in for the time.
  FileStamp stat(const std::string& path, const StoreOptions& options,
                 const WhileWaiting& while_waiting) const override {
    s3::Client client(options.s3, while_waiting);
    FileStamp stamp{path};
    std::string tags;
    for (const auto& object : s3::objects_of(client, options.s3, path)) {
      stamp.size += object.size;
      tags += object.tag;
    }
    stamp.modified_ns = static_cast<int64_t>(hash_bytes(tags));
    return stamp;
  }

  std::unique_ptr<InputFile> open(const Scan& scan, const StoreOptions& options,
                                  const WhileWaiting& while_waiting) const override {
    const auto find_objects = [client = std::make_shared<s3::Client>(options.s3, while_waiting),
                               access = options.s3,
                               path = scan.path] { return s3::objects_of(*client, access, path); };
    const auto objects = std::make_shared<const std::vector<s3::Object>>(find_objects());
    RangeSource source{.connections = options.s3.connections};
    for (const auto& object : *objects) source.part_sizes.push_back(object.size);
    source.connect = [objects, access = options.s3](const WhileWaiting& waiting) {
      return [objects, client = std::make_shared<s3::Client>(access, waiting)](
                 size_t part, uint64_t byte_offset, uint64_t count) {
        return client->read(objects->at(part), byte_offset, count);
      };
    };
    source.is_unchanged = [objects, find_objects] { return find_objects() == *objects; };
    return open_ranges(scan.path, std::move(source), while_waiting);
  }

  void check_output_name(const std::string& path) const override {
    if (path.ends_with('/') || path.find('/', s3::scheme.size()) == std::string::npos) {
      throw usage_failure(printable(path) + " names no object", "write s3://bucket/key");
    }
  }

  void check_output(const std::string& path, const StoreOptions& options,
                    const WhileWaiting& while_waiting) const override {
    if (!options.s3.is_in_parts) return;
    s3::Client client(options.s3, while_waiting);
    for (const auto& part : s3::list_parts(client, path)) {
      if (part.path == s3::part_path(path, 0)) continue;
      throw Failure(printable(part.path) +
                        " is left from an earlier export, and would be read as a part of this one",
                    "remove the old parts, or name another S3Object");
    }
  }

  void commit(Output& output, const StoreOptions& options,
              const Publisher& publisher) const override {
    s3::upload(options.s3, output, publisher);
  }
};

}  // namespace

const Store& s3_store() {
  static const S3Store store;
  return store;
}

}  // namespace convoy
