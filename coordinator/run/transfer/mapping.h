#pragma once

#include "common/messages/layout.h"
#include "coordinator/run/context/context.h"

namespace convoy::run {

// Copies the records that a Schema Mapper is to show from `path`, in COPY's text form, to its log.
void log_mapping(const Context& context, const plan::Logger& logger, const plan::Mapping& mapping,
                 const std::vector<SchemaField>& fields, const std::string& path);

}  // namespace convoy::run
