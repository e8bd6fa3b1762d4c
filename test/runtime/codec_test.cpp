#include "support/checks.hpp"
#include <troupe/codec/json_parser.hpp>
#include <troupe/codec/json_writer.hpp>

#include <map>
#include <random>

namespace troupe::test {
namespace {

enum class colour : std::uint8_t { red, green };
BOOST_DESCRIBE_ENUM(colour, red, green)

struct line {
  required<std::string> item;
  std::uint8_t count = 1;
};
BOOST_DESCRIBE_STRUCT(line, (), (item, count))

struct order {
  std::int64_t id = 0;
  std::vector<line> lines;
  std::map<std::string, double> prices;
  std::optional<colour> wrapping;
  std::chrono::milliseconds patience{};
  secret card;
};
BOOST_DESCRIBE_STRUCT(order, (), (id, lines, prices, wrapping, patience, card))

TEST_SUITE_BEGIN("json");

TEST_CASE("a described struct goes from JSON and back, but for its secrets") {
  const auto read =
      json::decode<order>(R"({"id": -9223372036854775808, "lines": [{"item": "é\n"}], "extra": 1,
      "prices": {"a": 0.1}, "wrapping": "green", "patience": "1.5s", "card": "4111"})");
  CHECK(read.card.reveal() == "4111");
  CHECK(json::encode(read) ==
        R"({"id":-9223372036854775808,"lines":[{"item":"é\n","count":1}],"prices":{"a":0.1},)"
        R"("wrapping":"green","patience":"1s500ms","card":"***"})");
}

TEST_CASE("of a key that comes twice, however it is spelt, the last counts") {
  CHECK(json::decode<order>(R"({"id": 1, "\u0069d": 2})").id == 2);
  const auto lines = json::decode<std::map<std::string, line>>(
      R"({"a": {"count": 5}, "b": {"item": "z"}, "a": 7, "a": {"item": "y"}})");
  CHECK(json::encode(lines) == R"({"a":{"item":"y","count":1},"b":{"item":"z","count":1}})");
}

TEST_CASE("long text with escapes arrives whole, in a key too") {
  std::string text;
  for (int i = 0; i < 5000; ++i)
    text += fmt::format("{}\n\"", i);
  const std::map<std::string, words> sent{{text, {text, "", "plain", text}}};
  CHECK((json::decode<std::map<std::string, words>>(json::encode(sent)) == sent));
}

TEST_CASE("a fault names its field") {
  const std::pair<std::string, const char*> cases[] = {
      {R"({"lines": [{"item": "a"}, {}]})", "lines[1].item is required"},
      {R"({"lines": [{"item": "a", "count": 256}]})",
       "lines[0].count must be a whole number from 0 to 255"},
      {R"({"id": "1"})", "id must be a whole number, not text"},
      {R"({"id": 1.5})", "id must be a whole number"},
      {R"({"id": 9007199254740993.0})", "id must be a whole number"},
      {R"({"wrapping": "gren"})", R"(did you mean "green"?)"},
      {R"([])", "must be an object, not a list"},
      {"{\n\"id\": }", "line 2"},
      {"{} {}", "JSON"},
      {std::string(100'000, '['), "nest"},
  };
  for (const auto& [text, expected] : cases)
    CHECK_HAS(thrown_by([&] { json::decode<order>(text); }), expected);
}

TEST_CASE("any bytes are written as text that Boost.JSON reads, and UTF-8 comes back unchanged") {
  std::mt19937 random{1};
  const words pieces{"a",    "\"", "\\", "\n", std::string(1, '\0'),
                     "\x7f", "é",  "€",  "😀", "abcdefghijklmnop"};
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (auto size = random() % 12; size > 0; --size)
      text += pieces[random() % pieces.size()];
    REQUIRE(json::decode<std::string>(json::encode(text)) == text);
    text.insert(random() % (text.size() + 1), 1, static_cast<char>(0x80 + random() % 0x80));
    REQUIRE_NOTHROW(json::decode<std::string>(json::encode(text)));
  }
}

TEST_CASE("members are read in any order, and a negative duration is read as it was written") {
  const auto read =
      json::decode<order>(R"({"patience": "-2s", "lines": [{"count": 2, "item": "a"}], "id": 7})");
  CHECK(json::encode(read) == R"({"id":7,"lines":[{"item":"a","count":2}],"prices":{},)"
                              R"("wrapping":null,"patience":"-2s","card":"***"})");
  CHECK_HAS(thrown_by([] { json::decode<std::chrono::duration<unsigned>>(R"("-2s")"); }),
            "must not be negative");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
