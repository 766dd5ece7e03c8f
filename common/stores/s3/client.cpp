#include "common/stores/s3/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "common/stores/s3/http.h"
#include "common/text.h"

namespace convoy::s3 {
namespace {

// The storage may copy the whole object before it answers.
constexpr Seconds completion_patience{3600};

Failure no_size(const std::string& path) {
  return Failure(printable(path) + ": the storage does not say how large the object is",
                 "check whether a proxy removes Content-Length and Content-Range");
}

}  // namespace

Client::Client(S3Access access, std::function<void()> while_waiting)
    : http_(make_http(std::move(access), std::move(while_waiting))) {}
Client::Client(Client&&) noexcept = default;
Client::~Client() = default;

Object Client::examine(const std::string& path) {
  if (bucket_and_key(path).second.empty() || path.ends_with('/')) {
    throw Failure(printable(path) + ": this names no object",
                  "write s3://bucket/key, with * for several");
  }
  const auto answer = http_->send({"HEAD", path});
  // A proxy may leave the length out, or put in that of the answer's own empty body.
  const int64_t length = answer.length.value_or(0);
  return {path, length > 0 ? static_cast<uint64_t>(length) : size_by_range(path), answer.tag};
}

uint64_t Client::size_by_range(const std::string& path) {
  try {
    const auto answer = http_->send({.path = path, .headers = {"Range: bytes=0-0"}});
    if (answer.status == 200 && answer.length == 0) return 0;
    const int64_t size = answer.whole_size.value_or(-1);
    if (size < 0) throw no_size(path);
    return size;
  } catch (const Refusal& refusal) {
    // Only an empty object has no first byte.
    if (refusal.status == 416) return 0;
    throw;
  }
}

std::vector<Object> Client::list(const std::string& start, bool is_deep) {
  const auto [bucket, prefix] = bucket_and_key(start);
  const auto root = fmt::format("{}{}/", scheme, bucket);
  std::vector<Object> objects;
  for (std::string token;;) {
    const auto document =
        xml_of(http_->send({.path = root,
                            .query = fmt::format("{}{}list-type=2&prefix={}", token,
                                                 is_deep ? "" : "delimiter=%2F&", escaped(prefix)),
                            .expected_element = "IsTruncated"}));
    const auto page = document.child("ListBucketResult");
    for (const auto entry : page.children("Contents")) {
      const auto path = root + entry.child_value("Key");
      const int64_t size = parse_integer(entry.child_value("Size")).value_or(-1);
      if (size < 0) throw no_size(path);
      objects.push_back({path, static_cast<uint64_t>(size), entry.child_value("ETag")});
    }
    if (std::string_view(page.child_value("IsTruncated")) == "false") break;
    const auto next =
        fmt::format("continuation-token={}&", escaped(page.child_value("NextContinuationToken")));
    if (std::exchange(token, next) == next) {
      throw Failure(printable(start) + ": the storage gives no whole listing");
    }
  }
  std::ranges::sort(objects, {}, &Object::path);
  return objects;
}

Buffer Client::read(const Object& object, uint64_t byte_offset, uint64_t bytes) {
  auto answer = http_->send(
      {.path = object.path,
       .headers = {fmt::format("Range: bytes={}-{}", byte_offset, byte_offset + bytes - 1),
                   "If-Match: " + object.tag}});
  // Not every server heeds If-Match.
  if (answer.tag != object.tag || answer.body.size() != bytes) throw replaced(object.path);
  return std::move(answer.body);
}

void Client::put(const std::string& path, const Piece& piece) {
  http_->send({.method = "PUT", .path = path, .piece = piece});
}

std::string Client::begin_upload(const std::string& path) {
  const auto answer = http_->send(
      {.method = "POST", .path = path, .query = "uploads=", .expected_element = "UploadId"});
  return xml_of(answer).document_element().child_value("UploadId");
}

std::string Client::put_piece(const std::string& path, const std::string& upload, size_t number,
                              const Piece& piece) {
  return http_
      ->send({.method = "PUT",
              .path = path,
              .query = fmt::format("partNumber={}&uploadId={}", number, escaped(upload)),
              .piece = piece})
      .tag;
}

void Client::complete_upload(const std::string& path, const std::string& upload,
                             const std::vector<std::string>& tags) {
  pugi::xml_document document;
  auto list = document.append_child("CompleteMultipartUpload");
  for (size_t i = 0; i < tags.size(); ++i) {
    auto part = list.append_child("Part");
    part.append_child("PartNumber").text() = i + 1;
    part.append_child("ETag").text() = tags[i].c_str();
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  try {
    http_->send({.method = "POST",
                 .path = path,
                 .query = "uploadId=" + escaped(upload),
                 .text = text.view(),
                 .expected_element = "ETag",
                 .patience = completion_patience});
  } catch (const Refusal& refusal) {
    // A gateway may have given up on an earlier try, which the storage went on to finish.
    if (refusal.error_code != "NoSuchUpload" || examine(path).tag != tag_of_whole(tags)) throw;
  }
}

void Client::abort_upload(const std::string& path, const std::string& upload) {
  http_->send({"DELETE", path, "uploadId=" + escaped(upload)});
}

std::string part_path(const std::string& path, size_t number) {
  return fmt::format("{}/F{:06}", path, number);
}

std::vector<Object> list_parts(Client& client, const std::string& path) {
  auto parts = client.list(path + "/F");
  std::erase_if(parts, [&](const Object& part) {
    return part.path.find_first_not_of("0123456789", path.size() + 2) != std::string::npos;
  });
  return parts;
}

std::vector<Object> objects_of(Client& client, const S3Access& access, const std::string& path) {
  if (!access.is_in_parts) return {client.examine(path)};
  auto parts = list_parts(client, path);
  for (size_t i = 0; i < std::max<size_t>(parts.size(), 1); ++i) {
    if (i < parts.size() && parts[i].path == part_path(path, i)) continue;
    throw Failure(printable(part_path(path, i)) + ": this part is not there",
                  "for an ordinary object, set S3SinglePartFile=True");
  }
  return parts;
}

}  // namespace convoy::s3
