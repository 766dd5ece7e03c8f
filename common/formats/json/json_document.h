#pragma once

#include "common/formats/byte_stream.h"

namespace convoy {

// The objects at `path` in one JSON document or several, as JSON Lines. `start` and then `source`
// give the documents' text. Each object is on the line where it began, or else on the next free
// one, so that a line's number names one object and most often finds it in the file. Only brackets
// and quotes are checked here, in constant memory; the reader judges each object.
std::unique_ptr<ByteStream> to_json_lines(Buffer start, std::unique_ptr<ByteStream> source,
                                          const std::string& path, const std::string& file_name);

}  // namespace convoy
