#pragma once

#include <functional>
#include <string>
#include <vector>

// Property tests. RapidCheck's headers are slow to compile, so they are included in one place.
namespace convoy::test {

// Runs `property` on many seeded draws, and shrinks a failing one. It returns what is wrong, or
// nothing. The functions below draw from within it.
void for_all(const std::function<std::string()>& property);

// Both ends included.
int between(int low, int high);
std::string one_of(const std::vector<std::string>& choices);
// Up to `most` of them, joined.
std::string some_of(const std::vector<std::string>& choices, int most);

}  // namespace convoy::test
