#pragma once

#include <troupe/core/error.hpp>

#include <doctest/doctest.h>
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

using namespace std::chrono_literals;

namespace troupe::test {

using words = std::vector<std::string>;

/// The text of what `work` throws; "nothing" if it does not.
template <class Work>
std::string thrown_by(Work work) {
  try {
    work();
    return "nothing";
  } catch (...) {
    return to_error(std::current_exception()).message();
  }
}

/// Compares equal to any text that contains its own.
inline doctest::Contains has(const std::string& part) {
  return doctest::Contains{part.c_str()};
}

} // namespace troupe::test

template <>
struct doctest::StringMaker<troupe::test::words> {
  static String convert(const troupe::test::words& all) { return fmt::format("{}", all).c_str(); }
};

template <class Rep, class Period>
struct doctest::StringMaker<std::chrono::duration<Rep, Period>> {
  static String convert(std::chrono::duration<Rep, Period> span) {
    return fmt::format("{}", span).c_str();
  }
};

#define CHECK_HAS(text, part)                                                                      \
  CHECK(doctest::String{std::string{text}.c_str()} == troupe::test::has(part))
