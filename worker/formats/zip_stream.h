#pragma once

#include "worker/formats/byte_stream.h"

namespace convoy {

// Both wait for the whole of a spool, since a zip file's list of members is at its end.
bool is_zip(InputFile& file);
// The bytes of its one member.
std::unique_ptr<ByteStream> unzip(InputFile& file);

}  // namespace convoy
