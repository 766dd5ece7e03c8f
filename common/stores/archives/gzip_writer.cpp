#include "common/stores/archives/gzip_writer.h"

#include <isa-l/igzip_lib.h>

#include "common/failure.h"

namespace convoy {

GzipWriter::GzipWriter()
    : state_(std::make_unique<isal_zstream>()), tables_(ISAL_DEF_LVL2_DEFAULT) {
  isal_deflate_init(state_.get());
  state_->gzip_flag = IGZIP_GZIP;
  state_->level = 2;
  state_->level_buf = tables_.data();
  state_->level_buf_size = static_cast<uint32_t>(tables_.size());
}

GzipWriter::~GzipWriter() = default;

std::string_view GzipWriter::compress(std::string_view bytes, bool is_last) {
  constexpr uint32_t step = 256 << 10;
  out_.truncate(0);
  state_->next_in =
      reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.empty() ? "" : bytes.data()));
  state_->avail_in = static_cast<uint32_t>(bytes.size());
  state_->end_of_stream = is_last ? 1 : 0;
  while (is_last ? state_->internal_state.state != ZSTATE_END : state_->avail_in > 0) {
    state_->next_out = reinterpret_cast<uint8_t*>(out_.room(step));
    state_->avail_out = step;
    if (isal_deflate(state_.get()) != COMP_OK) throw Failure("the gzip compressor has failed");
    out_.grow(step - state_->avail_out);
  }
  return out_.view();
}

}  // namespace convoy
