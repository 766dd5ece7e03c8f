#pragma once

// Cap'n Proto's headers, which are included only through this one.

#include <kj/string.h>

// Version 0.9 counts on a reversed comparison that C++20 has since ruled out.
#if __clang_major__ >= 16
namespace kj {
inline bool operator==(const char* left, const StringPtr& right) { return right.operator==(left); }
}  // namespace kj
#endif

#include <capnp/dynamic.h>
#include <capnp/message.h>
#include <capnp/serialize.h>
#include <kj/debug.h>
