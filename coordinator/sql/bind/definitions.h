#pragma once

// CREATE TABLE, ALTER TABLE and CREATE VIEW as PostgreSQL's statements.

#include "coordinator/sql/bind/bind.h"

namespace convoy::sql {

Compiled compile_table(const CreateTable& written, const Context& context);
Compiled compile_alteration(const AlterTable& written, const Context& context);
Compiled compile_view(const CreateView& written, const Context& context);

}  // namespace convoy::sql
