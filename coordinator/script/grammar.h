#pragma once

// The parts of the parser. Each takes its construct from the front of the stream.

#include "coordinator/script/token_stream.h"

namespace convoy::script {

enum class Precedence : uint8_t {
  None,
  Or,
  And,
  Not,
  Comparison,
  Concatenation,
  Sum,
  Product,
  Sign,
  Operand
};

// None if the word is no operator between two operands.
Precedence precedence_of_infix(std::string_view word);

ColumnType parse_column_type(TokenStream& tokens);
// ATTRIBUTES (...), if it is there.
std::vector<Attribute> parse_attributes(TokenStream& tokens);
void skip_description(TokenStream& tokens);
// What follows DEFINE.
void parse_definition(TokenStream& tokens, Definitions& definitions);
Expression parse_expression(TokenStream& tokens);
void parse_apply(TokenStream& tokens, Step& step);

}  // namespace convoy::script
